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
# geepack can loop for ever, in compiled code that only the end of its process stops.
gee <- function(family) function(f, d) {
  control <- geepack::geese.control(epsilon = 1e-9, maxit = 200)
  child <- parallel::mcparallel({
    m <- geepack::geeglm(f, family, d, id = id, corstr = "exchangeable", control = control)
    list(estimate = coef(m), scale = sqrt(diag(vcov(m))))
  })
  found <- parallel::mccollect(child, wait = FALSE, timeout = 2)[[1]]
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
    m <- nnet::multinom(f, d, reltol = 1e-16, maxit = 5000, trace = FALSE, Hess = TRUE)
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
  "linear, cluster-robust" = function(f, d) { m <- lm(f, d); wald(m, v = sandwich::vcovCL(m, d$id, type = "HC2")) },
  "logistic GEE" = gee(binomial),
  "Poisson GEE" = gee(poisson)
)

for (job in read_json(file.path(folder, "jobs.json"))) {
  d <- droplevels(na.omit(read.csv(job$file, stringsAsFactors = TRUE, na.strings = "")))
  if (!is.null(d$copies)) d <- d[rep(seq_len(nrow(d)), d$copies), ]
  found <- tryCatch(suppressMessages(peers[[job$model]](as.formula(job$formula), d)), error = function(e) list())
  found <- lapply(Filter(Negate(is.null), found), unname)
  cat(if (length(found)) toJSON(found, digits = I(15), na = "null") else "{}", "\n")
}
