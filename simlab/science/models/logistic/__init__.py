"""Gaussian features, and a class that follows them by a logistic regression."""
