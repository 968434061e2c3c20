# After Carriero et al., scenario 5 in the GitHub repository alexcarriero/class_imbalance_project.
# Rebalancing the classes does not raise the AUC of a logistic regression, and makes all its risks
# far too high. The population, n = 247 and the first four rules are theirs.
name: imbalance_corrections
description: Corrections for class imbalance harm calibration.
seed: 1
trials: 2000
sweep:
  n: [247, 494, 988]
model:
  kind: gaussian
  features: 8
  c: 0.8
  mean1: 0.6043
  covariance0:
    - [1, 0.2, 0.2, 0.2, 0.2, 0.2, 0, 0]
    - [0.2, 1, 0.2, 0.2, 0.2, 0.2, 0, 0]
    - [0.2, 0.2, 1, 0.2, 0.2, 0.2, 0, 0]
    - [0.2, 0.2, 0.2, 1, 0.2, 0.2, 0, 0]
    - [0.2, 0.2, 0.2, 0.2, 1, 0.2, 0, 0]
    - [0.2, 0.2, 0.2, 0.2, 0.2, 1, 0, 0]
    - [0, 0, 0, 0, 0, 0, 1, 0]
    - [0, 0, 0, 0, 0, 0, 0, 1]
  covariance1:
    - [0.7, 0.14, 0.14, 0.14, 0.14, 0.14, 0, 0]
    - [0.14, 0.7, 0.14, 0.14, 0.14, 0.14, 0, 0]
    - [0.14, 0.14, 0.7, 0.14, 0.14, 0.14, 0, 0]
    - [0.14, 0.14, 0.14, 0.7, 0.14, 0.14, 0, 0]
    - [0.14, 0.14, 0.14, 0.14, 0.7, 0.14, 0, 0]
    - [0.14, 0.14, 0.14, 0.14, 0.14, 0.7, 0, 0]
    - [0, 0, 0, 0, 0, 0, 0.7, 0]
    - [0, 0, 0, 0, 0, 0, 0, 0.7]
sample: {n: $n}
rules:
  - {kind: logistic, name: uncorrected}
  - {kind: pipeline, name: undersampled, steps: [undersample], base: logistic}
  - {kind: pipeline, name: oversampled, steps: [oversample], base: logistic}
  - {kind: pipeline, name: smote, steps: [smote], base: logistic}
  - {kind: pipeline, name: smote_recalibrated, steps: [recalibrate, smote], base: logistic}
measures: [auc, brier, calibration_intercept, calibration_slope]
figure: {metric: true_mean, measure: calibration_intercept, x: n, hue: rule}
