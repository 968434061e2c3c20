# The two rules are one method on two blocks of features. With a shift of 0.7 the blocks are alike, so
# the null hypothesis is true. LDA is a stable rule, and a tree is not. The question is that of
# Dietterich (1998), and the settings are chosen here.
name: comparison_tests
description: The size and the power of six tests of whether two rules differ.
seed: 1
trials: 4000
sweep:
  shift: [0.7, 0.3]
  method: [lda, tree]
  n: [20, 50, 100, 200]
model:
  kind: gaussian
  features: 6
  mean1: [0.7, 0.7, 0.7, $shift, $shift, $shift]
  test_points: 100
sample: {n: $n, scheme: stratified}
rules:
  - {kind: $method, name: first, select: {kind: first, features: 3}}
  - {kind: $method, name: second, select: {kind: first, features: 3, skip: 3}}
tests:
  - {kind: resampled_t, against: first}
  - {kind: corrected_t, against: first}
  - {kind: five_by_two, against: first, name: five_by_two_t}
  - {kind: five_by_two, against: first, name: five_by_two_f, statistic: f}
  - {kind: mcnemar, against: first}
  - {kind: delong, against: first}
figure: {metric: power, x: n, hue: test, at: {rule: second}}
