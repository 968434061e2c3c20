"""The model in which logistic regression is the right one."""
