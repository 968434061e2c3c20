# Dougherty and Dalton, Fig. 5. The priors, bins and trial count are the paper's.
name: obc_vs_histogram
description: Optimal Bayesian classifier against the histogram rule, uniform priors.
seed: 2013
trials: 100_000
sweep:
  bins: [2, 4, 8]
  n: {from: 5, to: 30}
model: {kind: dirichlet, bins: $bins, alpha: 1, c: {beta: [1, 1]}}
sample: {n: $n, scheme: full}
rules: [histogram, obc]
estimators: [resub, loo, bayes]
