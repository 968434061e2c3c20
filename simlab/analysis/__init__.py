"""Statistics of stored results, computed out of core."""
