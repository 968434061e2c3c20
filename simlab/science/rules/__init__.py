"""The kinds of classification rule."""
