# Dougherty and Dalton, Fig. 2. The dimension, the sample sizes and the known covariance are the
# paper's. The stratified sampling, the Bayes errors and the trial count were chosen here.
name: loo_rms_vs_bayes_error
description: The RMS of leave-one-out against the Bayes error, for LDA with a known covariance.
seed: 2013
trials: 100_000
sweep:
  n: [20, 40, 60]
  bayes_error: [0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45]
model: {kind: gaussian, features: 10, bayes_error: $bayes_error}
sample: {n: $n, scheme: stratified}
rules: [nearest_mean]
estimators: [loo]
