# After Dalton and Yousefi (2015), "On optimal Bayesian classification and risk estimation under
# multiple classes". With ten points for five classes, the optimal Bayesian classifier is far better
# than LDA. With 140 it stays ahead only where the classes have covariances of their own.
# The model and the two ends of n are those of the figure in their toolbox.
# The other sizes were chosen here.
name: five_classes
description: The optimal Bayesian classifier against LDA and QDA, on five Gaussian classes.
seed: 1
trials: 2000
sweep:
  n: [10, 20, 40, 80, 140]
  shared: [false, true]
model:
  kind: normal_wishart
  features: 2
  shared: $shared
  nu: 2
  kappa: 6
  scale: 0.9
  classes: [{mean: [0, 0], nu: 12}, {mean: [1, 1]}, {mean: [-1, -1]}, {mean: [1, -1]}, {mean: [-1, 1]}]
sample: {n: $n, scheme: stratified}
rules: [obc, lda, qda]
figure: {x: n, hue: rule}
