"""Exact results for rules on bins, without simulation and without listing samples."""
