# After Braga-Neto's comparison of four estimators, whose model, sample size, folds, resamples and
# trial count these are. The Bayes error, the bins and the other estimators were chosen here.
name: compare_estimators
description: Every error estimator for the histogram rule, as the number of bins grows.
seed: 2009
trials: 20_000
sweep:
  bins: [4, 8, 16, 32]
model: {kind: zipf, bins: $bins, bayes_error: 0.2}
sample: {n: 20, scheme: stratified}
rules: [histogram]
estimators:
  - resub
  - plug_in
  - loo
  - {kind: cv, folds: 4, repeats: 10}
  - holdout
  - boot0
  - boot632
  - boot632plus
  - bayes
