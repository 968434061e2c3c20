"""Samples, classifiers and distributions on real-valued features."""
