"""Samples, classifiers, distributions and posteriors over a finite set of bins."""
