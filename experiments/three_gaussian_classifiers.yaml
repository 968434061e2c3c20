# Dougherty and Dalton, Fig. 4. The paper prints the expected errors 0.2007 (obc), 0.2061 (scobc)
# and 0.2078 (plug_in), but not its posterior. This posterior is a reconstruction that gives the
# first and the last. For scobc it gives a slightly lower error than the paper's. With n = 0, the
# rules are fitted to it with no further data, and each trial tests them on a distribution from it.
name: three_gaussian_classifiers
description: Optimal Bayesian, state-constrained and plug-in classifiers of one Gaussian posterior.
seed: 2013
trials: 100_000
model:
  kind: normal_wishart
  features: 2
  c: 0.5
  covariance: general
  shared: false
  mean0: 0
  nu0: 40
  kappa0: 40
  scale0: 37
  mean1: 1
  nu1: 4
  kappa1: 4
  scale1: 1
sample: {n: 0}
rules: [obc, scobc, plug_in]
