# Twenty of 200 features carry signal, in correlated blocks of five. The true error of LDA falls
# and then rises as more are selected, while resubstitution only falls.
name: selection_peaking
description: The peaking phenomenon under t-test selection, with block-correlated features.
seed: 1
trials: 2000
sweep:
  n: [40, 80]
  selected: [1, 2, 3, 5, 8, 12, 20, 30]
model:
  kind: gaussian
  features: 200
  informative: 20
  covariance: {block: 5, rho: 0.5}
  bayes_error: 0.12
sample: {n: $n, scheme: stratified}
rules:
  - {kind: lda, select: {kind: ttest, features: $selected}}
  - {kind: nearest_mean, select: {kind: ttest, features: $selected}}
estimators: [resub, {kind: cv, folds: 5}]
