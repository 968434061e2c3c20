"""Normal-inverse-Wishart posteriors, and the classifiers and error estimates that follow."""
