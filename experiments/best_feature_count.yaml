# After Hua, Xiong, Lowey, Suh and Dougherty (2005), "Optimal number of features as a function of
# sample size for various classification rules". Each further feature lowers the Bayes error, but
# a rule's true error falls and then rises again. The turn comes later in a larger sample.
# As in the paper, the features are taken in order, so that selection plays no part.
# The rules and all the numbers were chosen here.
name: best_feature_count
description: The number of features at which the true error is least, against the sample size.
seed: 1
trials: 2000
sweep:
  n: [20, 40, 80, 160]
  features: [1, 2, 3, 4, 6, 8, 11, 14, 18, 24]
model:
  kind: gaussian
  features: 24
  mean1: [1, .9, .8, .7, .6, .55, .5, .45, .4, .35, .3, .3, .25, .25, .2, .2, .15, .15, .1, .1, .1, .1, .1, .1]
  test_points: 2000
sample: {n: $n, scheme: stratified}
rules:
  - {kind: lda, select: {kind: first, features: $features}}
  - {kind: knn, select: {kind: first, features: $features}, name: 3nn}
  - {kind: svm, select: {kind: first, features: $features}}
figure: {metric: true_mean, x: features, hue: n}
