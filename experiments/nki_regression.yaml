# Dougherty and Dalton, Fig. 1. The settings are the paper's.
#
# The table cannot be shipped (docs/data.md says where it comes from), so name your copy:
#
#     simlab run nki_regression --set model.path=nki295.csv.gz
#
# breast_cancer_regression is the same study on a table that comes with scikit-learn.
name: nki_regression
description: True against estimated error on the NKI breast cancer data; needs --set model.path=FILE.
seed: 2013
trials: 10_000
model: {kind: dataset, label: label, top_variance: 2000}
sample: {n: 50}
rules:
  - {kind: lda, select: {kind: ttest, features: 10}}
estimators: [resub, loo]
