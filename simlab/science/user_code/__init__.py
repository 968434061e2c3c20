"""Adapters for the user's own classes and for scikit-learn's."""
