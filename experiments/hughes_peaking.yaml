# Braga-Neto's figure after Hughes (1968). The uniform priors and c are the paper's; the stratified
# sampling and the grid are reconstructed.
name: hughes_peaking
description: The error of the histogram rule over all distributions, as binary features are added.
seed: 1968
sweep:
  n: [2, 10, 20, 40, 60, 200]
  bins: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]
model: {kind: dirichlet, bins: $bins, c: 0.5}
sample: {n: $n, scheme: stratified}
rules: [histogram]
