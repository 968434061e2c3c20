# Braga-Neto defines the CoD and its estimates; the setting was chosen here. The store holds errors:
# `simlab.determination.summarize_cod` gives the bias and RMS of the CoDs.
name: cod_estimators
description: Estimators of the coefficient of determination, for a noisy gate of three predictors.
seed: 2009
trials: 10_000
sweep:
  gate: [xor, majority]
  predictive_power: [0.6, 0.7, 0.8, 0.9]
  n: [20, 40, 60]
model: {kind: logic, gate: $gate, predictors: 3, predictive_power: $predictive_power, bias: 0.6}
sample: {n: $n}
rules: [histogram]
estimators: [resub, loo, cv, boot632, bayes]
record: [drawn_n0]
