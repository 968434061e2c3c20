"""The kinds of measure. Class 1 is the positive class."""
