"""Linear rules that minimise a loss plus a penalty on the weights."""
