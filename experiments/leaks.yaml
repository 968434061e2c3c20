# Each step is done either anew in every fold, or once on the whole sample before cross-validation.
# The features are pure noise, so every true AUC is 0.5. A step that copies points or looks at the
# labels leaks badly, and one that sees only the features hardly leaks. The settings come from no paper.
name: leaks
description: Which steps flatter cross-validation, if they are done before it.
seed: 1
trials: 1000
sweep:
  once: [false, true]
model:
  kind: incomplete
  share: 0.2
  base: {kind: gaussian, features: 100, mean1: 0, c: 0.75, test_points: 200}
sample: {n: 60, scheme: stratified}
rules:
  - {kind: pipeline, name: oversampling, steps: [{kind: oversample, once: $once}, impute], base: knn}
  - {kind: pipeline, name: selection, steps: [impute, {kind: ttest, features: 5, once: $once}], base: knn}
  - {kind: pipeline, name: pca, steps: [impute, {kind: pca, components: 5, once: $once}], base: knn}
  - {kind: pipeline, name: imputation, steps: [{kind: impute, once: $once}], base: knn}
  - {kind: pipeline, name: scaling, steps: [impute, {kind: standardize, once: $once}], base: knn}
estimators: [{kind: cv, folds: 5, stratify: true}]
measures: [auc]
figure: {metric: estimate_mean, measure: auc, x: rule, hue: once}
