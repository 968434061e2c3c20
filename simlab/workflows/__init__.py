"""Whole jobs beside `run`: exact results, sample sizes, and answers for one real sample."""
