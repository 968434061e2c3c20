# The large-sample bounds that Braga-Neto reviews. The paper draws no figure of them, so every
# setting was chosen here. Glick's bounds take random ties, and the others ties to class 0.
name: histogram_convergence
description: How the histogram rule and its error estimates converge.
seed: 2009
sweep:
  n: [5, 10, 20, 40, 80, 160, 320, 640]
model: {kind: discrete, p: [8, 4, 2, 1], q: [1, 2, 4, 8]}
sample: {n: $n}
rules: [histogram, {kind: histogram, ties: random, name: random_ties}]
estimators: [resub, loo]
