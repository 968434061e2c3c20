"""A real table as a population."""
