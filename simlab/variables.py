"""Every variable of a store and of a summary: its dimensions beside the sweep axes, and meaning."""

from typing import NamedTuple


class Variable(NamedTuple):
    dims: tuple[str, ...]
    meaning: str


_RULE = ("rule",)
_PAIR = ("rule", "estimator")

# Each of these also has the last dimension `trial`.
ERRORS = {
    "true_error": Variable(_RULE, "error of the classifier trained on the whole sample"),
    "estimated_error": Variable(_PAIR, "estimate of true_error, from the sample alone"),
}
RECORDABLE = {
    "optimal_error": Variable((), "Bayes error of the trial's distribution"),
    "conditional_rms": Variable(_RULE, "RMS of the Bayesian estimate, given the sample"),
    "holdout_true_error": Variable(_RULE, "error of the classifier that holdout tests"),
    "class0_error": Variable(_RULE, "true error on class 0"),
    "class1_error": Variable(_RULE, "true error on class 1"),
    "drawn_c": Variable((), "P(class 0) of the trial's distribution"),
    "drawn_n0": Variable((), "points of class 0 in the sample"),
}
RESULTS = ERRORS | RECORDABLE

# A summary has each metric's Monte Carlo standard error beside it, as NAME_se.
METRICS = {
    "true_mean": Variable(_RULE, "mean true error"),
    "true_variance": Variable(_RULE, "variance of the true error"),
    "optimal_error_mean": Variable((), "mean Bayes error"),
    "estimate_mean": Variable(_PAIR, "mean estimated error"),
    "estimate_variance": Variable(_PAIR, "variance of the estimated error"),
    "bias": Variable(_PAIR, "mean of estimated − true error"),
    "deviation_variance": Variable(_PAIR, "variance of estimated − true error"),
    "rms": Variable(_PAIR, "root mean square of estimated − true error"),
    "correlation": Variable(_PAIR, "correlation of true and estimated error"),
    "slope": Variable(_PAIR, "slope of true on estimated error"),
    "intercept": Variable(_PAIR, "intercept of true on estimated error"),
}
EXACT_METRICS = METRICS | {
    "true_variance_approx": Variable(_RULE, "variance of the true error if bins were independent")
}

RESERVED_NAMES = frozenset(
    {*RESULTS, *EXACT_METRICS, *(f"{metric}_se" for metric in METRICS), *_PAIR}
    | {"trial", "done", "distribution", "trials", "failed", "probability"}
)
