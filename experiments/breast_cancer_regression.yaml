# The study of Dougherty and Dalton's Fig. 1 on the Wisconsin diagnostic breast cancer data (Wolberg,
# Street and Mangasarian), which comes with scikit-learn. The rule, the sample size and the trial
# count are the paper's; the data are not.
name: breast_cancer_regression
description: True against estimated error on scikit-learn's breast cancer data.
seed: 2013
trials: 10_000
model: {kind: dataset, path: "sklearn:breast_cancer"}
sample: {n: 50}
rules:
  - {kind: lda, select: {kind: ttest, features: 10}}
estimators: [resub, loo]
