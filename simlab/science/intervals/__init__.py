"""Intervals for the true error, or for the true value of another measure."""
