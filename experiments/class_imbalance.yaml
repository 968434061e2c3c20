# As class 1 grows rare, a rule that estimates the class shares wins on the error rate by giving up
# on that class. Its sensitivity shows it, and the AUC is the same for both rules. The numbers are
# illustrative, and come from no paper.
name: class_imbalance
description: What the error rate hides when one class is rare.
seed: 1
trials: 20_000
sweep:
  c: [0.5, 0.6, 0.7, 0.8, 0.9]
model: {kind: gaussian, features: 5, mean1: 0.5, c: $c}
sample: {n: 60, scheme: stratified}
rules:
  - {kind: lda, priors: estimated, name: estimated_shares}
  - {kind: lda, priors: equal, name: equal_shares}
estimators: [resub, loo]
measures: [sensitivity, specificity, balanced_error, auc]
figure: {metric: true_mean, measure: sensitivity, x: c, hue: rule}
