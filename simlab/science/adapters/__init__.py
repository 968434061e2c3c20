"""Between batches and code that sees one sample at a time: users' own, and scikit-learn's."""
