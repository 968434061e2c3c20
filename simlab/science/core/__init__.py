"""What every part speaks of: kinds, samples, splits, classifiers and their responses."""
