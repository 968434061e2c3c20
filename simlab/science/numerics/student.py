"""Moments of a linear classifier's class errors, which are Student t probabilities.

Along the classifier's direction, a class's error is Φ(z·R + Z/√ν), with Z standard normal and
R² a χ² variate over its k degrees of freedom; R is 1 where the covariance is known and k is
infinite. Its moments are the probabilities that one and two new points are misclassified, and
depend on z through the threshold h = z·√(ν/(ν + 1)).
"""

import numpy as np

from simlab.science.numerics.arrays import Floats

# A tanh-sinh rule on (0, 1). Its nodes crowd towards 0, where a small h puts a thin layer.
_STEPS = np.linspace(-3.2, 3.2, 129)
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_STEPS)))
_WEIGHTS = (_STEPS[1] - _STEPS[0]) * np.pi * np.cosh(_STEPS) * _NODES * _NODES[::-1]


def error_mean(h: Floats, dof: Floats) -> Floats:
    from scipy.special import ndtr, stdtr

    return np.where(np.isinf(dof), ndtr(h), stdtr(dof, h))


def error_variance(h: Floats, dof: Floats, nu: Floats) -> Floats:
    """Two points of one class share their mean, which gives them correlation 1/(ν + 1)."""
    both = 2 * _wedge(h, dof, np.arctan2(np.sqrt(nu + 2), np.sqrt(nu)))
    return (both - error_mean(-abs(h), dof) ** 2).clip(min=0)


def error_covariance(h0: Floats, h1: Floats, dof: Floats) -> Floats:
    """For classes that share their covariance, and with it R."""
    size0, size1 = abs(h0), abs(h1)
    angle = np.arctan2(size0, size1)
    both = _wedge(h0, dof, angle) + _wedge(h1, dof, np.pi / 2 - angle)
    apart = error_mean(-size0, dof) * error_mean(-size1, dof)
    return np.sign(h0) * np.sign(h1) * (both - apart)


def _wedge(h: Floats, dof: Floats, angle: Floats) -> Floats:
    """∫ E[exp(−h²R²/(2 sin²θ))] dθ/2π from 0 to `angle`: Craig's form of a bivariate tail."""
    k = dof[..., None]
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        squared = (h[..., None] / np.sin(angle[..., None] * _NODES)) ** 2
        heights = np.exp(-np.where(np.isinf(k), squared, k * np.log1p(squared / k)) / 2)
    return np.where(angle > 0, angle * (heights * _WEIGHTS).sum(axis=-1), 0) / (2 * np.pi)
