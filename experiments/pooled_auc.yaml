# Leave-one-out ranks scores that come from different classifiers, and each was trained without the
# point that it scores. That biases its AUC down, most of all on noise. Leave-pair-out compares two
# points on one classifier, and is nearly unbiased. The settings come from no paper.
name: pooled_auc
description: The bias of a pooled leave-one-out AUC, against leave-pair-out.
seed: 1
trials: 20_000
sweep:
  n: [16, 24, 32, 48, 64]
  shift: [0, 0.25, 0.5]
model: {kind: gaussian, features: 5, mean1: $shift}
sample: {n: $n, scheme: stratified}
rules: [lda]
estimators:
  - loo
  - {kind: cv, folds: 5, pool: true, name: cv_pooled}
  - {kind: cv, folds: 5, stratify: true, name: cv_averaged}
  - lpo
measures: [auc]
figure: {metric: bias, measure: auc, x: n, hue: estimator}
