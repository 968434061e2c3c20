"""Weighted logistic regression on one variable, by Newton's method."""

import numpy as np

from simlab.science.numerics.arrays import Floats, kernel

_MOST_STEPS = 200
_TOLERANCE = 1e-7  # of a step, whose successor would be about its square


@kernel
def regressions(x: Floats, y: Floats, weights: Floats, fits_slope: bool) -> Floats:
    """(trials, groups): the slope, or else the intercept with the slope held at 1.

    The value is NaN if a class is absent, or if the classes do not overlap and a slope is wanted.
    """
    out = np.full(x.shape[:2], np.nan)
    for t, g in np.ndindex(out.shape):
        kept = weights[t, g] > 0
        own, labels, mass = x[t, g][kept], y[t, g][kept], weights[t, g][kept]
        zeros, ones = own[labels == 0], own[labels == 1]
        if not (len(zeros) and len(ones)):
            continue
        if not fits_slope:
            out[t, g] = _intercept(own, labels, mass)
        elif zeros.max() > ones.min() and ones.max() > zeros.min():
            out[t, g] = _slope(own, labels, mass)
    return out


@kernel
def _slope(x: Floats, y: Floats, weights: Floats) -> float:
    """From a slope of 0, where the curvature is greatest, the steps fall short and do not swing."""
    total = weights.sum()
    x = x - (weights * x).sum() / total
    scale = np.sqrt((weights * x * x).sum() / total)
    a = b = 0.0
    for _ in range(_MOST_STEPS):
        pull_a = pull_b = aa = ab = bb = 0.0
        for i in range(len(x)):
            z = x[i] / scale
            p = 1 / (1 + np.exp(-a - b * z))
            pull, curve = weights[i] * (y[i] - p), weights[i] * p * (1 - p)
            pull_a, pull_b = pull_a + pull, pull_b + pull * z
            aa, ab, bb = aa + curve, ab + curve * z, bb + curve * z * z
        step_b = (pull_b * aa - pull_a * ab) / (aa * bb - ab * ab)
        step_a = (pull_a - ab * step_b) / aa
        a, b = a + step_a, b + step_b
        if abs(step_a) + abs(step_b) < _TOLERANCE * (1 + abs(b)):
            return b / scale
    return np.nan


@kernel
def _intercept(x: Floats, y: Floats, weights: Floats) -> float:
    """Extreme log odds leave little curvature, so a step that leaves the bracket bisects it."""
    odds = np.log((weights * y).sum() / (weights * (y == 0)).sum())
    low, high = odds - x.max(), odds - x.min()
    a = min(max(0.0, low), high)
    for _ in range(_MOST_STEPS):
        pull = curve = 0.0
        for i in range(len(x)):
            sign = 2 * y[i] - 1
            miss = 1 / (1 + np.exp(sign * (a + x[i])))
            pull, curve = pull + weights[i] * sign * miss, curve + weights[i] * miss * (1 - miss)
        if abs(pull) <= _TOLERANCE * curve or high - low < _TOLERANCE**2:
            return a + pull / curve if curve else a
        low, high = (a, high) if pull > 0 else (low, a)
        a = a + pull / curve if low < a + pull / curve < high else (low + high) / 2
    return np.nan
