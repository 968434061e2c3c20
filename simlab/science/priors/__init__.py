"""The kinds of prior, and what each believes once it has seen a sample."""
