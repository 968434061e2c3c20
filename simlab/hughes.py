"""Exact results over all distributions on bins, each as likely as any other (Hughes 1968)."""

from typing import Any, NamedTuple

from simlab.errors import InputError
from simlab.science.core.sampling import round_half_up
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
    """Find a rule's exact mean accuracy, averaged over all distributions on the bins.

    Parameters
    ----------
    n : int
        The sample size.
    bins : int
        The number of bins.
    c : float, default 0.5
        The probability of class 0.
    rule : str, dict or Rule, default 'max_mean_accuracy'
        Any rule that `simlab.exact` accepts. The default is Hughes' own.
    scheme : {'stratified', 'full'}, default 'stratified'
        Whether the class sizes are fixed or random.

    Returns
    -------
    float
        One minus the mean true error.

    Examples
    --------
    >>> from simlab import hughes
    >>> round(hughes.mean_accuracy(n=2, bins=4), 3)
    0.575
    """
    spec = _spec(n, bins, c, [rule], scheme)
    return 1 - exact(spec, means_only=True).true_mean.item()


def mean_bayes_accuracy(bins: int, c: float = 0.5) -> float:
    """Find the accuracy of the best classifier, averaged over all distributions on the bins.

    Parameters
    ----------
    bins : int
        The number of bins.
    c : float, default 0.5
        The probability of class 0.

    Returns
    -------
    float
        One minus the mean Bayes error. With many bins, it tends to 1 − c(1 − c).

    Examples
    --------
    >>> from simlab import hughes
    >>> round(hughes.mean_bayes_accuracy(bins=2), 3)
    0.667
    """
    spec = _spec(0, bins, c, ["majority"], "full")
    return 1 - exact(spec, means_only=True).optimal_error_mean.item()


def optimal_bins(
    n: int, c: float = 0.5, *, rule: Any = "max_mean_accuracy", scheme: str = "stratified"
) -> int:
    """Find the number of bins at which `mean_accuracy` peaks.

    More bins separate the classes better, but leave fewer points in each. Every number is tried,
    up to four times the best so far plus 16.

    Parameters
    ----------
    n : int
        The sample size.
    c : float, default 0.5
        The probability of class 0.
    rule : str, dict or Rule, default 'max_mean_accuracy'
        Any rule that `simlab.exact` accepts. The default is Hughes' own.
    scheme : {'stratified', 'full'}, default 'stratified'
        Whether the class sizes are fixed or random.

    Returns
    -------
    int
        The fewest bins that reach the peak.

    Examples
    --------
    >>> from simlab import hughes
    >>> hughes.optimal_bins(n=10)
    3
    """
    best, peak, bins = 0, 0.0, 1
    while bins <= 4 * best + 16:
        accuracy = mean_accuracy(n, bins, c, rule=rule, scheme=scheme)
        if accuracy > peak + 1e-12:
            best, peak = bins, accuracy
        bins += 1
    return best


class JackknifeDeficit(NamedTuple):
    """The mean true error of the `jackknife` rule minus that of the `histogram` rule.

    Attributes
    ----------
    average : float
        The difference, averaged over all distributions.
    best_gain : float
        The most by which the jackknife is better, on any distribution.
    worst_deficit : float
        The most by which it is worse.

    Examples
    --------
    >>> from simlab import hughes
    >>> average, best_gain, worst_deficit = hughes.jackknife_deficit(n=5, bins=2)
    """

    average: float
    best_gain: float
    worst_deficit: float


def jackknife_deficit(n: int, bins: int, c: float = 0.5) -> JackknifeDeficit:
    """Find how voting over the leave-one-out samples changes the histogram rule's error.

    Sampling is full. The average is exact, and the two extremes come from a numerical search.

    Parameters
    ----------
    n : int
        The sample size, up to 1,000.
    bins : int
        The number of bins, up to 64.
    c : float, default 0.5
        The probability of class 0.

    Returns
    -------
    JackknifeDeficit
        The `average` difference, the `best_gain` and the `worst_deficit`.

    Examples
    --------
    >>> from simlab import hughes
    >>> hughes.jackknife_deficit(n=5, bins=2).average > 0
    True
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
    # Hughes' curves include samples so small that a class has no points.
    sizes = {"n0": round_half_up(n * c)} if scheme == "stratified" and 0 <= c <= 1 else {}
    return {"model": model, "sample": {"n": n, "scheme": scheme, **sizes}, "rules": rules}
