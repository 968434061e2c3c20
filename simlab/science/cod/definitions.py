"""The binary coefficient of determination and the IMP score (Braga-Neto, eq. 31)."""

from collections.abc import Collection
from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Floats


def cod_from_errors(error: Any, baseline: Any) -> Any:
    """Compute the coefficient of determination (CoD), 1 − error/baseline.

    Parameters
    ----------
    error : float, ndarray or xarray.DataArray
        The error of predicting the target from the predictors.
    baseline : float, ndarray or xarray.DataArray
        The error without predictors. Where it is 0, the target is constant and the CoD is 1.

    Returns
    -------
    float, ndarray or xarray.DataArray
        The CoD. It is NaN where either argument is.

    Examples
    --------
    >>> from simlab.determination import cod_from_errors
    >>> cod_from_errors(0.1, 0.4)
    0.75
    """
    is_constant = baseline == 0
    return 1 - error * (baseline != 0) / (baseline + is_constant)


def baseline_error(share0: Any) -> Any:
    """The error of always guessing the likelier class."""
    return np.minimum(share0, 1 - share0)


def optimal_cod(joint: Floats, predictors: Collection[int]) -> float:
    """The CoD of some predictors, from P(class, x₀, x₁, …) with an axis for each."""
    hidden = tuple(axis for axis in range(1, joint.ndim) if axis - 1 not in predictors)
    error = joint.sum(axis=hidden).min(axis=0).sum()
    baseline = joint.sum(axis=tuple(range(1, joint.ndim))).min()
    return max(0.0, float(cod_from_errors(error, baseline)))  # rounding can leave −1e-16


def optimal_imp(joint: Floats, predictors: Collection[int]) -> float:
    """Their CoD less the highest of a proper subset.

    A further predictor never raises the Bayes error, so the highest leaves out just one.
    """
    subsets = (set(predictors) - {each} for each in predictors)
    highest = max(optimal_cod(joint, subset) for subset in subsets)
    return max(0.0, optimal_cod(joint, predictors) - highest)
