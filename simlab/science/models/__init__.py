"""The kinds of `model` and `prior`."""
