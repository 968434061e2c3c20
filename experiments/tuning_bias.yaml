# After Varma and Simon (2006), "Bias in error estimation when using cross-validation for model
# selection". The cross-validated error of the best of many candidates (`inner`) is too low, even on
# pure noise. Nested cross-validation (`cv`), which repeats the tuning in every fold, is not.
# The comparison, on data with and without a signal, is the paper's. It tunes shrunken centroids and
# an SVM, and this study tunes the number of genes of diagonal LDA. The estimator `bbc` and all the
# numbers were chosen here.
name: tuning_bias
description: The optimism of a tuned rule's own cross-validation, against nested cross-validation.
seed: 1
trials: 2000
sweep:
  n: [20, 40, 80]
  shift: [0, 0.8]
model: {kind: gaussian, features: 500, informative: 10, mean1: $shift}
sample: {n: $n}
rules:
  - kind: tuned
    base: {kind: dlda, select: ttest}
    grid: {select.features: [1, 2, 5, 10, 20, 50, 100]}
    by: {kind: cv, folds: 5}
estimators: [inner, bbc, cv]
record: [chosen]
figure: {metric: bias, x: n, hue: estimator}
