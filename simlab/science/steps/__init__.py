"""The kinds of step: what happens to a training set before a rule sees it."""
