# The study `interval_coverage` on discrete features, with a flat prior's credible interval added.
name: interval_coverage_discrete
description: The coverage and width of seven intervals for the error, on discrete features.
seed: 1
trials: 2000
sweep:
  n: [20, 50, 100, 200]
  problem:
    easy: {kind: zipf, bins: 8, bayes_error: 0.05}
    hard: {kind: zipf, bins: 8, bayes_error: 0.25}
    noise: {kind: zipf, bins: 8, alpha: 0}
    unbalanced: {kind: zipf, bins: 8, bayes_error: 0.1, c: 0.8}
model: $problem
sample: {n: $n}
prior: {kind: dirichlet, c: {beta: [1, 1]}}
rules: [histogram, obc]
intervals: [holdout, wald, corrected_t, conservative_z, nested_cv, recommended, {kind: bayes, draws: 199}]
