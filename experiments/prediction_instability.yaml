# How much does one person's predicted risk depend on the sample that the model was fitted to?
# This follows Riley and Collins (2023), "Stability of clinical prediction models developed using
# statistical or machine learning methods". The settings are chosen here.
#
#   simlab plot results/prediction_instability.zarr --kind instability
name: prediction_instability
description: The risks that logistic models from different samples give to the same people.
seed: 1
trials: 1000
sweep:
  n: [100, 400, 2000]
model: {kind: logistic, features: 10, auc: 0.8, prevalence: 0.3}
sample: {n: $n}
rules: [logistic]
measures: [mape, auc]
record: [predicted_risks]
figure: {measure: mape, x: n}
