"""The sorts of classifier that rules return."""
