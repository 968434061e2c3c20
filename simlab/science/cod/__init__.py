"""The coefficient of determination: its definition, its estimates and the search."""
