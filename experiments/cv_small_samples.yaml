# After Braga-Neto and Dougherty (2004), "Is cross-validation valid for small-sample microarray
# classification?" Cross-validation has little bias but much variance, so its RMS is above that of
# the .632 bootstrap for LDA and 3-NN. For CART that holds only in the smallest samples, since the
# bootstrap inherits too much of resubstitution's optimism.
# The three rules and the estimators are the paper's. All the numbers were chosen here.
name: cv_small_samples
description: Cross-validation against resubstitution and the bootstrap, for LDA, 3-NN and CART.
seed: 1
trials: 5000
sweep:
  n: [20, 40, 60, 80, 100, 120]
model: {kind: gaussian, features: 5, bayes_error: 0.2, test_points: 4000}
sample: {n: $n, scheme: stratified}
rules:
  - lda
  - {kind: knn, neighbors: 3, name: 3nn}
  - {kind: tree, min_leaf: 3, name: cart}
estimators:
  - resub
  - loo
  - {kind: cv, folds: 5, stratify: true, name: cv5}
  - {kind: cv, folds: 10, repeats: 10, stratify: true, name: cv10_repeated}
  - boot632
figure: {metric: rms, x: n, hue: estimator}
