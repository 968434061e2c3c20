# Braga-Neto's bagging figure. The data set (SPECT Heart, by Cios, Kurgan and Goodenday, from the UCI
# Machine Learning Repository), the sampling and the trial count are the paper's. The two features
# (F13 and F21, whose counts these are), c and the sample sizes were chosen here.
name: bagging_spect
description: Bagging against the histogram rule as the ensemble grows.
seed: 2009
trials: 100_000
sweep:
  n: [10, 20, 40]
  members: [1, 3, 5, 11, 21, 51, 101, 201]
model: {kind: discrete, p: [46, 2, 4, 3], q: [73, 14, 47, 78], c: 0.5}
sample: {n: $n}
rules: [histogram, {kind: bagging, members: $members}]
