# How often do 95% intervals for the error hold it in a small sample, and at what width? This is
# a quick version. `--trials 2000` gives each coverage to about half a percentage point.
# Schulz-Kümpel et al. (arXiv 2409.18836) compare such intervals from n = 100 upwards.
# These settings are not theirs.
name: interval_coverage
description: The coverage and width of six intervals for the error, from 20 to 200 samples.
seed: 1
trials: 100
sweep:
  n: [20, 50, 100, 200]
  problem:
    easy: {kind: gaussian, features: 10, informative: 2, bayes_error: 0.05, test_points: 2000}
    hard: {kind: gaussian, features: 10, informative: 2, bayes_error: 0.25, test_points: 2000}
    noise: {kind: gaussian, features: 10, mean1: 0, test_points: 2000}
    unbalanced: {kind: gaussian, features: 10, informative: 2, bayes_error: 0.1, c: 0.8, test_points: 2000}
    breast_cancer: {kind: dataset, path: "sklearn:breast_cancer", top_variance: 10}
  selection: {none: null, best_two: {kind: ttest, features: 2}}
model: $problem
sample: {n: $n}
rules:
  - {kind: lda, select: $selection}
  - {kind: knn, select: $selection}
  - {kind: tree, select: $selection}
  - {kind: logistic, l2: 1, select: $selection}
intervals: [holdout, wald, corrected_t, conservative_z, nested_cv, recommended]
