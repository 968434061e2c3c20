# Braga-Neto's figure of the expected error and its variance. The model and the sampling are the
# paper's. The exponent √2 is reconstructed, and the grid was chosen here.
name: zipf_expected_error
description: Mean and variance of the histogram rule's error as the bins grow.
seed: 2009
sweep:
  n: [20, 40, 60]
  bins: [2, 4, 8, 16, 32]
model: {kind: zipf, bins: $bins, alpha: 1.4142135623730951}
sample: {n: $n, scheme: stratified}
rules: [histogram]
