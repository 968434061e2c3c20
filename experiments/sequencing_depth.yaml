# Is it better to sequence more samples, or each sample more deeply? A count's squared coefficient
# of variation is 1/reads + dispersion, so reads help less and less once the first term is the
# smaller. Twice the samples at half the depth then give a better classifier for the same reads.
# New samples are read as deeply as the training samples. All the numbers were chosen here.
name: sequencing_depth
description: The true error against the reads of each gene, for three sample sizes.
seed: 1
trials: 200
sweep:
  n: [20, 40, 80]
  reads: [1, 2, 4, 8, 16, 32, 64]
model:
  kind: counts
  genes: 2000
  informative: 20
  fold_change: 1.6
  mean: $reads
  dispersion: 0.3
  depth_sd: 0.3
  test_points: 1000
sample: {n: $n, scheme: stratified}
rules:
  - {kind: pipeline, steps: [log_cpm, {kind: ttest, features: 20}], base: dlda, name: dlda}
figure: {metric: true_mean, x: reads, hue: n}
