# Each gap is filled with the feature's mean. Gaps that come at random cost some accuracy, and gaps
# that take the high values cost more. Where class 1 has more gaps, its filled values spread less.
# That misleads LDA, and QDA learns from it. The settings come from no paper.
name: gaps
description: What missing values cost, by what they depend on.
seed: 1
trials: 1000
sweep:
  share: [0, 0.1, 0.2, 0.3, 0.4, 0.5]
  depends_on: [nothing, class, value]
model:
  kind: incomplete
  share: $share
  depends_on: $depends_on
  base: {kind: gaussian, features: 5, mean1: 0.9, test_points: 1000}
sample: {n: 100, scheme: stratified}
rules:
  - {kind: pipeline, name: lda, steps: [impute], base: lda}
  - {kind: pipeline, name: qda, steps: [impute], base: qda}
figure: {x: share, hue: depends_on}
