"""Rules that classify by the posterior."""
