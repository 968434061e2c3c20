"""The conjugate prior for Gaussian classes."""
