"""The kinds of output: what a trial leaves in the store."""
