# Dougherty and Dalton, Fig. 3. The bins, the 10,000 distributions and the 1,000 samples of each are
# the paper's. It leaves the sample size, the rule and the prior to a reference; these are
# reconstructed, and give the numbers that it prints.
name: conditional_rms_densities
description: The RMS given the sample, of leave-one-out and of the Bayesian estimate.
seed: 2013
trials: 10_000_000
samples_per_distribution: 1000
model:
  kind: dirichlet
  c: 0.5
  alpha0: [1.9375, 1.8125, 1.6875, 1.5625, 1.4375, 1.3125, 1.1875, 1.0625,
           0.9375, 0.8125, 0.6875, 0.5625, 0.4375, 0.3125, 0.1875, 0.0625]
  alpha1: [0.0625, 0.1875, 0.3125, 0.4375, 0.5625, 0.6875, 0.8125, 0.9375,
           1.0625, 1.1875, 1.3125, 1.4375, 1.5625, 1.6875, 1.8125, 1.9375]
sample: {n: 30}
rules: [histogram]
estimators: [bayes, loo]
record: [conditional_rms]
