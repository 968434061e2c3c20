# Rscript answers.R: writes answers.json, the fits of brglm2 0.9 and glmnet 4.1-6 to some samples.
suppressMessages({library(brglm2); library(glmnet)})
set.seed(1)

draw <- function(n, d, signal, change = identity) {
  x <- matrix(rnorm(n * d), n) + 0.5 * rnorm(n)
  y <- rbinom(n, 1, plogis(signal * (x[, 1] - x[, 2] + x[, 3] / 2) - 0.5))
  list(x = change(round(x, 1)), y = y, fold = sample(rep_len(0:4, n)))
}
samples <- list(
  plain = draw(80, 6, 1, function(x) sweep(x, 2, c(1, 10, 100, 1, 1, 1), "*") + 3),
  separable = draw(30, 4, 1000),
  constant = draw(40, 5, 1.5, function(x) cbind(x[, 1:3], 0.1, x[, 5])),
  wide = draw(30, 50, 3),
  few = draw(14, 3, 2)
)
rules <- list(
  lasso = list(), ridge = list(alpha = 0), net = list(alpha = 0.3, nlambda = 30),
  raw = list(standardize = FALSE)
)

answers <- function(s) {
  varies <- apply(s$x, 2, sd) > 0
  x <- s$x[, varies][, seq_len(min(sum(varies), nrow(s$x) - 1))]  # more would be aliased
  firth <- glm(s$y ~ x, binomial, method = brglmFit, type = "AS_mean", epsilon = 1e-11,
               maxit = 5000, slowit = 0.5)
  paths <- lapply(rules, function(options) {
    given <- list(s$x, s$y, family = "binomial", foldid = s$fold + 1, thresh = 1e-14, maxit = 1e8)
    cv <- suppressWarnings(do.call(cv.glmnet, c(given, options)))
    list(penalties = range(cv$lambda), deviance = cv$cvm,
         min = as.vector(coef(cv, "lambda.min")), `1se` = as.vector(coef(cv, "lambda.1se")))
  })
  c(s, list(firth = unname(firth$linear.predictors)), paths)
}

json <- function(v) {
  if (is.list(v)) {
    return(paste0("{", paste0('"', names(v), '": ', sapply(v, json), collapse = ",\n"), "}"))
  }
  paste0("[", paste(if (is.matrix(v)) apply(v, 1, json) else signif(v, 7), collapse = ","), "]")
}
writeLines(json(lapply(samples, answers)), "answers.json")
