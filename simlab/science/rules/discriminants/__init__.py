"""Rules that fit a Gaussian to each class."""
