# A case-control study samples each class separately, so its class sizes need not reflect c. That
# misleads a rule that estimates c, and biases an estimator that counts all mistakes alike.
name: separate_sampling
description: Rules and estimates when the classes are sampled at the wrong ratio.
seed: 1
trials: 20_000
sweep:
  fraction0: {from: 0.1, to: 0.9, step: 0.1}
model: {kind: gaussian, features: 3, c: 0.8, bayes_error: 0.12}
sample: {n: 80, scheme: stratified, fraction0: $fraction0}
rules:
  - {kind: lda, priors: estimated, name: lda_estimated_c}
  - {kind: lda, priors: 0.8, name: lda_known_c}
estimators:
  - loo
  - {kind: loo, c: 0.8, name: loo_known_c}
