# Braga-Neto's jackknife figure. The uniform priors, the bins, c and the sampling are the paper's;
# the sample sizes were chosen here.
name: jackknife_deficit
description: The jackknife vote against the histogram rule, over all distributions.
seed: 2009
sweep:
  n: {from: 3, to: 20}
model: {kind: dirichlet, bins: 4, c: 0.5}
sample: {n: $n}
rules: [histogram, jackknife]
