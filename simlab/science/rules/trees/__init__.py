"""Classification trees."""
