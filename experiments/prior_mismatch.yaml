# Distributions come from one prior, and the analyst believes another. All beliefs see the same
# samples, so `simlab.difference(result, belief="right")` gives the cost of each wrong belief.
name: prior_mismatch
description: The optimal Bayesian classifier and the Bayesian estimate under wrong priors.
seed: 1
trials: 100_000
sweep:
  belief:
    right: {kind: dirichlet, alpha0: [4, 3, 2, 1], alpha1: [1, 2, 3, 4]}
    flat: {kind: dirichlet}
    overconfident: {kind: dirichlet, alpha0: [40, 30, 20, 10], alpha1: [10, 20, 30, 40]}
    reversed: {kind: dirichlet, alpha0: [1, 2, 3, 4], alpha1: [4, 3, 2, 1]}
  n: [5, 10, 20, 40, 80, 160]
model: {kind: dirichlet, c: 0.5, alpha0: [4, 3, 2, 1], alpha1: [1, 2, 3, 4]}
sample: {n: $n}
prior: $belief
rules: [histogram, obc]
estimators: [loo, bayes]
