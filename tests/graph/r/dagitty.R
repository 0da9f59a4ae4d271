# Writes dagitty's answers on random diagrams: Rscript dagitty.R COUNT SEED > dagitty.jsonl
library(dagitty)
arguments <- as.integer(commandArgs(TRUE))
set.seed(arguments[2])
for (i in seq_len(arguments[1])) {
  names <- sample(letters[seq_len(sample(5:11, 1))])
  pairs <- combn(names, 2)
  draw <- runif(ncol(pairs))
  density <- runif(1, 0.2, 0.5)
  links <- c(paste(pairs[1, ], "->", pairs[2, ])[draw < density], paste(pairs[1, ], "<->", pairs[2, ])[draw > 0.97])
  ends <- names[sort(sample(seq_along(names)[-1], 2, prob = seq_along(names)[-1]^2), decreasing = runif(1) < 0.05)]
  others <- setdiff(names, ends)
  latent <- others[runif(length(others)) < 0.12]
  text <- paste("dag {", paste(c(names, sprintf("%s [latent]", latent), links), collapse = "; "), "}")
  graph <- dagitty(text)
  sets <- lapply(unname(unclass(adjustmentSets(graph, ends[1], ends[2]))), function(s) I(sort(as.character(unlist(s)))))
  proposals <- lapply(1:4, function(k) {
    set <- setdiff(others[runif(length(others)) < 0.45], latent)
    list(set = I(set), valid = isAdjustmentSet(graph, set, ends[1], ends[2]))
  })
  cat(jsonlite::toJSON(list(graph = text, exposure = ends[1], outcome = ends[2], sets = sets, proposals = proposals),
                       auto_unbox = TRUE), "\n", sep = "")
}
