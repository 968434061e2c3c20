"""The kinds of error estimator."""
