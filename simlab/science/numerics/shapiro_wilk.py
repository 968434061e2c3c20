"""The Shapiro-Wilk test on many features at once, by Royston's approximations (AS R94)."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from simlab.science.numerics.arrays import Bools, Floats, Ints

# Added to the two outermost coefficients; polynomials in 1/√n.
_END_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def gaussian_p_values(points: Floats, labels: Bools | Ints, classes: int = 2) -> Floats:
    """(features,): the least of the classes' p-values, times their number to allow for that."""
    by_class = [shapiro_wilk(points[labels == label]) for label in range(classes)]
    return np.minimum(classes * np.min(by_class, axis=0), 1)


def shapiro_wilk(points: Floats) -> Floats:
    """The p-value of each column: 0 for a constant, and 1 with fewer than three points."""
    n = len(points)
    if n < 3:
        return np.ones(points.shape[1])
    ordered = np.sort(points, axis=0)
    spans = ordered[-1] - ordered[0]
    varies = spans > 0
    centred = (ordered - ordered.mean(axis=0))[:, varies] / spans[varies]
    statistic = (_coefficients(n)[:, None] * centred).sum(axis=0) ** 2 / (centred**2).sum(axis=0)
    p_values = np.zeros(len(varies))
    p_values[varies] = _p_values(np.minimum(statistic, 1 - 1e-16), n)
    return p_values


@lru_cache(maxsize=256)
def _coefficients(n: int) -> Floats:
    from scipy.special import ndtri

    scores = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    weights = scores / np.sqrt((scores**2).sum())
    if n == 3:
        return weights
    ends = 2 if n > 5 else 1
    for place, correction in enumerate(_END_CORRECTIONS[:ends]):
        weights[place] -= polyval(n**-0.5, correction)
        weights[-1 - place] = -weights[place]
    middle = weights[ends:-ends]
    middle *= np.sqrt((1 - 2 * (weights[:ends] ** 2).sum()) / (middle**2).sum())
    return weights


def _p_values(statistic: Floats, n: int) -> Floats:
    from scipy.special import ndtr

    if n == 3:
        return (6 / np.pi * np.arcsin(np.sqrt(statistic)) - 2).clip(0, 1)
    normalised = np.log1p(-statistic)
    if n <= 11:
        normalised = -np.log(np.maximum(0.459 * n - 2.273 - normalised, 1e-300))
        mean = polyval(n, (0.5440, -0.39978, 0.025054, -0.0006714))
        log_deviation = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(np.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_deviation = polyval(np.log(n), (-0.4803, -0.082676, 0.0030302))
    return ndtr((mean - normalised) / np.exp(log_deviation))
