# Twelve subjects give five points each. Folds by row put points of one subject on both sides, so
# the classifier is tested on subjects that it knows. Folds by subject estimate the error on new
# ones. The settings come from no paper.
name: subjects
description: Folds by row against folds by subject.
seed: 1
trials: 5000
sweep:
  icc: [0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9]
model:
  kind: clustered
  size: 5
  icc: $icc
  base: {kind: gaussian, features: 20, informative: 2, bayes_error: 0.25, test_points: 1000}
sample: {n: 60, scheme: stratified}
rules: [lda, knn]
estimators:
  - {kind: cv, folds: 6, stratify: true, name: by_subject}
  - {kind: cv, folds: 6, stratify: true, ignore_groups: true, name: by_row}
figure: {metric: bias, x: icc, hue: estimator}
