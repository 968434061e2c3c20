"""Models, priors, rules and estimators: arrays in, arrays out, a batch of trials at a time."""
