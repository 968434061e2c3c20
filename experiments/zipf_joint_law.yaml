# Braga-Neto's figures of joint laws and conditional bounds. The sample size, the bins and the Bayes
# error of the joint laws are the paper's. Their stratified sampling, and the Bayes error of the
# conditional curves, are chosen to match the other figure.
name: zipf_joint_law
description: The joint distribution of true and estimated error; try `simlab exact --joint`.
seed: 2009
sweep:
  bins: [4, 8]
model: {kind: zipf, bins: $bins, bayes_error: 0.2}
sample: {n: 20, scheme: stratified}
rules: [histogram]
estimators: [resub, loo]
