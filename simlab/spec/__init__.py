"""From YAML or Python objects to a validated study: the sweep, and a cell for each point of it."""
