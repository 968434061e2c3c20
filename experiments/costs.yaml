# Benign, indolent or aggressive? The more it costs to miss an aggressive tumour, the more readily
# the rule that knows the costs names that class. It makes more mistakes, and they cost less.
# The numbers are illustrative, and come from no paper.
name: costs
description: How the price of missing one class moves the optimal decision.
seed: 1
trials: 20000
sweep:
  miss: [1, 2, 5, 10, 20]
model: {kind: dirichlet, bins: 8, alpha: 0.5, c: [0.6, 0.3, 0.1]}
sample: {n: 60}
rules:
  - {kind: obc, name: fewest_mistakes}
  - {kind: obc, name: least_cost, costs: [[0, 1, 1], [1, 0, 1], [$miss, $miss, 0]]}
estimators: [loo, bayes]
measures:
  - {kind: cost, matrix: [[0, 1, 1], [1, 0, 1], [$miss, $miss, 0]]}
  - {kind: class_error, number: 2}
record: [conditional_rms]
figure: {measure: cost, x: miss, hue: rule}
