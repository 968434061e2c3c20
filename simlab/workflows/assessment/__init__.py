"""`assess`: one real sample, its classifier, and how well its error is known."""
