"""The figures of the two papers, each with the claims that it tests."""
