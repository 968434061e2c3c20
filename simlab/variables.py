"""Every variable of a summary: its dimensions beside the sweep axes, and its meaning."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Variable:
    dims: tuple[str, ...]
    meaning: str = field(compare=False)
    length: int = 0
    """That of a vector, whose entries lie along the last of the `dims`."""


ERROR = "error"
"""The label of the error rate among the measures."""

LISTS = {dim: f"{dim}s" for dim in ("rule", "estimator", "measure", "interval", "test")}
"""The dimensions that a result may have beside the axes, each with its list's key in a spec."""

_RULE = ("rule",)
_PAIR = ("rule", "estimator")

# A summary has each metric's Monte Carlo standard error beside it, as NAME_se.
METRICS = {
    "true_mean": Variable(_RULE, "mean true error"),
    "true_variance": Variable(_RULE, "variance of the true error"),
    "true_median": Variable(_RULE, "median true error"),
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
EXACT_METRICS = {name: each for name, each in METRICS.items() if name != "true_median"} | {
    "true_variance_approx": Variable(_RULE, "variance of the true error if bins were independent")
}


def meaning(metric: str, measure: str = ERROR, true: str = "true") -> str:
    return (METRICS | EXACT_METRICS)[metric].meaning.format(measure=measure, true=true)


def quantile_named(metric: str) -> tuple[str, float] | None:
    """What a metric such as `true_median` or `deviation_q97.5` is a quantile of, and its level."""
    found = re.fullmatch(r"(\w+)_(?:median|q(100|\d\d?(?:\.\d+)?))", metric, re.ASCII)
    return found and (found[1], float(found[2] or 50) / 100)


COVERAGE_METRICS = ("coverage", "coverage_of_mean", "too_low", "too_high", "width")
POWER_METRICS = ("power", "true_difference")


def table_columns(has_intervals: bool, has_tests: bool) -> set[str]:
    """The names that stand beside a study's axes in its summary, laws, coverage and power."""
    metrics = [*METRICS, *COVERAGE_METRICS * has_intervals, *POWER_METRICS * has_tests]
    errors = (f"{metric}_se" for metric in metrics)
    counts = "trials", "failed", "true_failed", "estimate_failed", "optimal_error_failed"
    return {*metrics, *errors, *EXACT_METRICS, *counts, "probability"}
