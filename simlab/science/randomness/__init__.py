"""Random streams that belong to a trial, and the variates that they give."""
