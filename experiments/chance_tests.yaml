# With a shift of 0 the features are noise, so the null hypothesis is true. LDA is a stable rule, and
# the nearest neighbour is not. The question is that of Noirhomme et al. (2014), and the settings are
# chosen here.
name: chance_tests
description: The binomial test of a held-out error, against the permutation test.
seed: 1
trials: 4000
sweep:
  shift: [0, 0.25]
  n: [20, 50, 100, 200]
model: {kind: gaussian, features: 10, mean1: $shift, test_points: 100}
sample: {n: $n, scheme: stratified}
rules: [lda, {kind: knn, neighbors: 1}]
tests:
  - {kind: binomial, name: binomial_loo, by: loo}
  - {kind: binomial, name: binomial_cv}
  - {kind: binomial, name: binomial_holdout, by: holdout}
  - permutation
figure: {metric: power, x: n, hue: test, at: {shift: 0}}
