# Does shrinkage give a well calibrated model from a small sample? This follows Van Calster, van
# Smeden, De Cock and Steyerberg (2020), "Regression shrinkage methods for clinical prediction models
# do not guarantee improved performance". The settings are chosen here.
#
# A fit that is shrunk to a constant has no slope, and is counted as left out.
#
#   simlab plot results/shrinkage_methods.zarr --kind box --measure calibration_slope
name: shrinkage_methods
description: The calibration slopes of logistic models under each method of shrinkage.
seed: 1
trials: 1000
sweep:
  epv: [3, 10]
model: {kind: logistic, features: 5, auc: 0.75, prevalence: 0.1, strengths: [1, 1, 1, 2.5, 4]}
sample: {events_per_variable: $epv}
rules:
  - {kind: logistic, name: none}
  - {kind: logistic, name: firth, firth: true}
  - {kind: logistic, name: heuristic, shrinkage: heuristic}
  - {kind: logistic, name: bootstrap, shrinkage: bootstrap}
  - ridge
  - lasso
measures: [calibration_slope, mape]
figure: {measure: calibration_slope, metric: true_median, x: epv}
