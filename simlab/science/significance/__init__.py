"""The kinds of test: whether a rule beats chance, or differs from another."""
