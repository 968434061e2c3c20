"""Exact results over all distributions on bins, each as likely as any other (Hughes 1968)."""

from typing import Any, NamedTuple

from simlab.errors import InputError
from simlab.science.exact.extremes import error_difference, greatest_sum
from simlab.spec.study import prepare
from simlab.workflows.exact import exact

__all__ = [
    "JackknifeDeficit",
    "jackknife_deficit",
    "mean_accuracy",
    "mean_bayes_accuracy",
    "optimal_bins",
]

_MOST_BINS, _MOST_POINTS = 64, 1000


def mean_accuracy(
    n: int,
    bins: int,
    c: float = 0.5,
    *,
    rule: Any = "max_mean_accuracy",
    scheme: str = "stratified",
) -> float:
    """One less the expected error of a rule, averaged over the distributions."""
    spec = _spec(n, bins, c, [rule], scheme)
    return 1 - exact(spec, means_only=True).true_mean.item()


def mean_bayes_accuracy(bins: int, c: float = 0.5) -> float:
    """One less the mean Bayes error. As the bins grow it tends to 1 − c(1 − c)."""
    spec = _spec(0, bins, c, ["majority"], "full")
    return 1 - exact(spec, means_only=True).optimal_error_mean.item()


def optimal_bins(
    n: int, c: float = 0.5, *, rule: Any = "max_mean_accuracy", scheme: str = "stratified"
) -> int:
    """The fewest bins at which the mean accuracy peaks.

    Every number is tried, up to four times the best so far plus 16.
    """
    best, peak, bins = 0, 0.0, 1
    while bins <= 4 * best + 16:
        accuracy = mean_accuracy(n, bins, c, rule=rule, scheme=scheme)
        if accuracy > peak + 1e-12:
            best, peak = bins, accuracy
        bins += 1
    return best


class JackknifeDeficit(NamedTuple):
    """The jackknife's expected error less the histogram rule's, over all distributions."""

    average: float
    best_gain: float
    """The most by which the jackknife is better."""
    worst_deficit: float
    """The most by which it is worse."""


def jackknife_deficit(n: int, bins: int, c: float = 0.5) -> JackknifeDeficit:
    """What voting over the leave-one-out samples does to the histogram rule, under full sampling.

    The average is exact. The extremes come from a search, for up to 64 bins and 1,000 points.
    """
    spec = _spec(n, bins, c, ["jackknife", "histogram"], "full")
    (cell,) = prepare(spec).cells
    if bins > _MOST_BINS or n > _MOST_POINTS:
        raise InputError(f"the limits are {_MOST_BINS} bins and {_MOST_POINTS:,} points")
    jackknife, histogram = (rule.bin_decision(cell.setting) for rule in cell.rules)
    assert jackknife is not None
    assert histogram is not None
    deficit = error_difference(jackknife, histogram, n)
    errors = exact(spec, means_only=True).true_mean.values
    return JackknifeDeficit(
        average=float(errors[0] - errors[1]),
        best_gain=greatest_sum(lambda a, b: -deficit(a, b), bins, c),
        worst_deficit=greatest_sum(deficit, bins, c),
    )


def _spec(n: int, bins: int, c: float, rules: list[Any], scheme: str) -> dict[str, Any]:
    model = {"kind": "dirichlet", "bins": bins, "c": c}
    return {"model": model, "sample": {"n": n, "scheme": scheme}, "rules": rules}
