"""The coefficient of determination, from a user's model, sample or table."""
