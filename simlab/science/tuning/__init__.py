"""Choosing among rules by an estimate, and estimating the error of the winner."""
