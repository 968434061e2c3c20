# Braga-Neto's figure of correlations. The model, the sampling and the two Bayes errors are the
# paper's; the grid was chosen here.
name: zipf_correlation
description: Correlation of the true error with resubstitution and with leave-one-out.
seed: 2009
sweep:
  bayes_error: [0.1, 0.4]
  bins: [4, 8, 16, 32]
  n: {from: 20, to: 100, step: 10}
model: {kind: zipf, bins: $bins, bayes_error: $bayes_error}
sample: {n: $n}
rules: [histogram]
estimators: [resub, loo]
