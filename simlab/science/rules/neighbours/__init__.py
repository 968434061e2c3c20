"""The nearest-neighbour rule."""
