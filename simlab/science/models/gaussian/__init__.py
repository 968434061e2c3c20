"""Two Gaussian classes."""
