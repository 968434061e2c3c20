"""Sample sizes, and other values of an axis, that meet targets."""
