"""Checks that users run on their own kinds, in the manner of scikit-learn's `check_estimator`."""
