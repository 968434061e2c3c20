# After Ambroise and McLachlan (2002), "Selection bias in gene extraction on the basis of microarray
# gene-expression data". If the genes are chosen once, on the whole sample, cross-validation reports
# almost no error, even on pure noise. If they are chosen anew in every refit, the optimism is gone.
# The comparison, the linear SVM, 10-fold cross-validation and the .632+ bootstrap are the paper's.
# Gaussian features replace its real data. The t test and all the numbers were chosen here.
name: selection_bias
description: The optimism of estimates for which the features were selected only once.
seed: 1
trials: 700
sweep:
  genes: [2, 4, 8, 16, 32]
  shift: [0, 0.8]
model: {kind: gaussian, features: 2000, informative: 20, mean1: $shift}
sample: {n: 40, scheme: stratified}
rules:
  - {kind: svm, select: {kind: ttest, features: $genes, once: true}, name: selected_once}
  - {kind: svm, select: {kind: ttest, features: $genes}, name: selected_in_each_refit}
estimators: [cv, {kind: boot632plus, resamples: 30}]
figure: {metric: bias, x: genes, hue: rule}
