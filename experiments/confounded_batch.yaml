# The two classes were measured in different batches, which shifts the last two features of class 1.
# New patients do not have that shift. The first three features carry the real signal. The settings
# come from no paper.
name: confounded_batch
description: A batch effect that is confounded with the class.
seed: 1
trials: 5000
sweep:
  batch_effect: [0, 0.25, 0.5, 0.75, 1, 1.5, 2]
model:
  kind: shifted
  train: {kind: gaussian, features: 5, mean1: [0.8, 0.8, 0.8, $batch_effect, $batch_effect]}
  test: {kind: gaussian, features: 5, mean1: [0.8, 0.8, 0.8, 0, 0]}
sample: {n: 40, scheme: stratified}
rules: [lda]
estimators: [cv]
figure: {metric: [true_mean, estimate_mean], x: batch_effect}
