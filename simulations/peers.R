# Fits each job of FOLDER/jobs.json and prints a line of JSON for it: Rscript peers.R FOLDER
suppressMessages({library(survival); library(jsonlite)})
options(warn = -1)
folder <- commandArgs(TRUE)[1]
tight <- glm.control(epsilon = 1e-14, maxit = 200)
surv <- Surv
proportion <- function(events, total) cbind(events, total - events)

wald <- function(m, b = coef(m), v = vcov(m)) {
  b <- b[!is.na(b)]
  list(estimate = b, std_error = sqrt(diag(as.matrix(v)))[names(b)])
}
generalised_mixed <- function(family) function(f, d) {
  control <- lme4::glmerControl("bobyqa", tolPwrss = 1e-11, optCtrl = list(rhoend = 1e-8))
  m <- lme4::glmer(f, d, family, nAGQ = 25, control = control)
  wald(m, lme4::fixef(m))
}
# Kauermann and Carroll's errors, which R's packages lack, from the textbook formula. `scores` has a row for each
# cluster, and `roots` a matrix whose cross-product is that cluster's information.
corrected <- function(scores, roots, bread) {
  parts <- lapply(roots, crossprod)
  upper <- chol(Reduce(`+`, parts)); inverse <- solve(upper)
  grown <- sapply(seq_along(parts), function(g) {
    e <- eigen(diag(ncol(scores)) - t(inverse) %*% parts[[g]] %*% inverse, symmetric = TRUE)
    t(upper) %*% e$vectors %*% (t(e$vectors) %*% t(inverse) %*% scores[g, ] / sqrt(e$values))
  })
  sqrt(rowSums((bread %*% grown)^2))
}
# The scores must first give the package's own robust errors.
same_errors <- function(scores, bread, v) stopifnot(max(abs(colSums((scores %*% t(bread))^2) / diag(v) - 1)) < 1e-4)

gee_errors <- function(m, d) {
  variance <- m$family$variance(c(fitted(m)))
  both <- cbind(model.matrix(m) * sqrt(variance), (m$y - c(fitted(m))) / sqrt(variance))
  whitened <- lapply(split.data.frame(both, d$id), function(z) {
    solve(t(chol(diag(1 - m$geese$alpha, nrow(z)) + m$geese$alpha)), z)
  })
  roots <- lapply(whitened, function(z) z[, -ncol(z), drop = FALSE])
  scores <- t(mapply(function(x, z) crossprod(x, z[, ncol(z)]), roots, whitened))
  bread <- solve(crossprod(do.call(rbind, roots)))
  same_errors(scores, bread, vcov(m))
  corrected(scores, roots, bread)
}
# `chances` gives rows by levels, from the parameters.
levels_errors <- function(chances, b, bread, d) {
  p <- c(chances(b)); slopes <- numDeriv::jacobian(function(b) c(chances(b)), b)
  seen <- seq_len(nrow(d)) + nrow(d) * (as.integer(factor(d$y)) - 1)
  roots <- split.data.frame(slopes / sqrt(p), rep_len(d$id, length(p)))
  scores <- rowsum((slopes / p)[seen, ], d$id)
  list(scores = scores, errors = corrected(scores, roots, bread))
}
robust_ordinal <- function(f, d) {
  x <- model.matrix(f, d)[, names(na.omit(coef(lm(f, d))))[-1], drop = FALSE]
  y <- factor(d$y); m <- ordinal::clm(y ~ x); cuts <- seq_along(m$alpha)
  found <- levels_errors(function(b) t(diff(plogis(outer(c(-Inf, b[cuts], Inf), c(x %*% b[-cuts]), "-")))),
                         coef(m), vcov(m), d)
  same_errors(found$scores, vcov(m), sandwich::vcovCL(m, d$id, type = "HC0", cadjust = FALSE))
  list(estimate = m$beta, std_error = found$errors[-cuts])
}
multinomial <- function(f, d) nnet::multinom(f, d, reltol = 1e-16, maxit = 5000, trace = FALSE, Hess = TRUE)
robust_multinomial <- function(f, d) {
  m <- multinomial(f, d); x <- model.matrix(f, d); b <- c(t(coef(m)))
  chances <- function(b) prop.table(exp(cbind(0, x %*% matrix(b, ncol(x)))), 1)
  list(estimate = b, std_error = levels_errors(chances, b, solve(m$Hessian), d)$errors)
}
robust_cox <- function(f, d) {
  m <- coxph(f, d, cluster = id, eps = 1e-11, iter.max = 100, model = TRUE)
  scores <- rowsum(cbind(resid(m), resid(m, "score")), d$id); bread <- cbind(0, m$naive.var)
  same_errors(scores, bread, vcov(m))
  expected <- pmax(d$y - resid(m), 0); x <- model.matrix(m)
  roots <- split.data.frame(cbind(1, sweep(x, 2, colSums(x * expected) / sum(expected))) * sqrt(expected), d$id)
  list(estimate = coef(m), std_error = corrected(scores, roots, bread))
}
# One column alone lacks values, so one cycle is enough.
imputed <- function(f, d) {
  sets <- mice::complete(mice::mice(d[all.vars(f)], m = 100, maxit = 1, seed = 1, printFlag = FALSE), "all")
  fits <- lapply(sets, function(one) glm(f, binomial, one))
  b <- sapply(fits, coef); within <- rowMeans(sapply(fits, function(m) diag(vcov(m))))
  list(estimate = rowMeans(b), std_error = sqrt(within + (1 + 1 / length(fits)) * apply(b, 1, var)))
}
# geepack can loop for ever, in compiled code that only the end of its process stops.
gee <- function(family) function(f, d) {
  control <- geepack::geese.control(epsilon = 1e-9, maxit = 200)
  child <- parallel::mcparallel({
    m <- geepack::geeglm(f, family, d, id = id, corstr = "exchangeable", control = control)
    list(estimate = coef(m), std_error = tryCatch(gee_errors(m, d), error = function(e) NA * coef(m)))
  })
  found <- parallel::mccollect(child, wait = FALSE, timeout = 5)[[1]]
  if (is.null(found)) {
    tools::pskill(child$pid, tools::SIGKILL)
    parallel::mccollect(child)
  }
  if (is.list(found)) found else list()
}

peers <- list(
  "linear" = function(f, d) wald(lm(f, d)),
  "linear, HC3" = function(f, d) { m <- lm(f, d); wald(m, v = sandwich::vcovHC(m, "HC3")) },
  "logistic" = function(f, d) wald(glm(f, binomial, d, control = tight)),
  "Firth" = function(f, d) {
    m <- logistf::logistf(f, d, control = logistf::logistf.control(maxit = 2000, xconv = 1e-9, gconv = 1e-9),
                          plcontrol = logistf::logistpl.control(maxit = 2000, xconv = 1e-8, lconv = 1e-8))
    list(estimate = coef(m), std_error = sqrt(diag(vcov(m))), ci_low = m$ci.lower, ci_high = m$ci.upper)
  },
  "risk ratio" = function(f, d) { m <- glm(f, poisson, d, control = tight); wald(m, v = sandwich::sandwich(m)) },
  "proportions" = function(f, d) wald(glm(f, binomial, d, control = tight)),
  "Poisson" = function(f, d) wald(glm(f, poisson, d, control = tight)),
  "negative binomial" = function(f, d) wald(MASS::glm.nb(f, d, control = glm.control(1e-11, 100))),
  "multinomial" = function(f, d) {
    m <- multinomial(f, d)
    wald(m, setNames(c(t(coef(m))), rownames(m$Hessian)), solve(m$Hessian))
  },
  "ordinal" = function(f, d) { m <- ordinal::clm(f, data = transform(d, y = factor(y))); wald(m, m$beta) },
  "conditional" = function(f, d) wald(clogit(f, d, method = "exact", eps = 1e-11, iter.max = 100)),
  "Cox" = function(f, d) wald(coxph(f, d, eps = 1e-11, iter.max = 100)),
  "linear mixed" = function(f, d) {
    m <- lmerTest::lmer(f, d, control = lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
    c(wald(m, lme4::fixef(m)), list(df = coef(summary(m))[, "df"]))
  },
  "logistic mixed" = generalised_mixed(binomial),
  "Poisson mixed" = generalised_mixed(poisson),
  "negative binomial mixed" = function(f, d) {
    m <- glmmTMB::glmmTMB(f, d, glmmTMB::nbinom2)
    wald(m, glmmTMB::fixef(m)$cond, vcov(m)$cond)
  },
  "linear, cluster-robust" = function(f, d) { m <- lm(f, d); wald(m, v = sandwich::vcovCL(m, d$id, type = "HC2")) },
  "logistic GEE" = gee(binomial),
  "Poisson GEE" = gee(poisson),
  "ordinal, cluster-robust" = robust_ordinal,
  "multinomial, cluster-robust" = robust_multinomial,
  "Cox, cluster-robust" = robust_cox,
  "logistic, imputed" = imputed
)

for (job in read_json(file.path(folder, "jobs.json"))) {
  d <- read.csv(job$file, stringsAsFactors = TRUE, na.strings = "")
  if (job$model != "logistic, imputed") d <- droplevels(na.omit(d))
  if (!is.null(d$copies)) d <- d[rep(seq_len(nrow(d)), d$copies), ]
  found <- tryCatch(suppressMessages(peers[[job$model]](as.formula(job$formula), d)), error = function(e) list())
  found <- lapply(Filter(Negate(is.null), found), unname)
  cat(if (length(found)) toJSON(found, digits = I(15), na = "null") else "{}", "\n")
}
