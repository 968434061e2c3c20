"""The CoD of one model, or of one sample."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simlab import limits
from simlab.errors import InputError
from simlab.science.cod.definitions import optimal_cod, optimal_imp
from simlab.science.cod.scoring import Scorer, most_bins
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import Model
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.numerics.arrays import Floats, Ints
from simlab.spec.document import Origin, under
from simlab.workflows.cod.search import EstimatorSpec, checked_estimator

ModelSpec = Mapping[str, Any] | Model


def true_cod(
    model: ModelSpec, predictors: Sequence[int] | None = None, levels: Sequence[int] | None = None
) -> float:
    """Compute a model's coefficient of determination (CoD), 1 − ε*/min(c, 1 − c).

    Here ε* is the Bayes error with the predictors, and c is the probability of class 0.

    Parameters
    ----------
    model : dict or Model
        A fixed distribution on bins, such as `discrete`, `zipf` or `logic`.
    predictors : list of int, optional
        The predictors that may be used, numbered from 0. By default, all may.
    levels : list of int, optional
        The number of levels of each predictor; 2 by default. A bin is one combination of levels,
        with the last predictor varying fastest.

    Returns
    -------
    float
        The CoD, from 0 to 1. It is 1 if the target is constant.

    Examples
    --------
    >>> from simlab.determination import true_cod
    >>> xor = {"kind": "logic", "gate": "xor", "predictive_power": 0.9}
    >>> round(true_cod(xor), 3), round(true_cod(xor, predictors=[0]), 3)
    (0.8, 0.0)
    """
    joint = _joint(model)
    if predictors is None and levels is None:
        return optimal_cod(joint, [0])
    return optimal_cod(*_by_predictor(joint, predictors, levels))


def imp_score(
    model: ModelSpec, predictors: Sequence[int] | None = None, levels: Sequence[int] | None = None
) -> float:
    """Compute the true CoD of some predictors, minus the highest of any smaller set of them.

    The score is near 1 if they predict the target together and no part of them does. Such a target
    is called intrinsically multivariate predictive (IMP).

    Parameters
    ----------
    model : dict or Model
        A fixed distribution on bins, such as `discrete`, `zipf` or `logic`.
    predictors : list of int, optional
        The predictors, numbered from 0. By default, they are all of the model's.
    levels : list of int, optional
        The number of levels of each predictor, as in `true_cod`.

    Returns
    -------
    float
        The score, from 0 to 1.

    Examples
    --------
    >>> from simlab.determination import imp_score
    >>> round(imp_score({"kind": "logic", "gate": "xor", "predictive_power": 0.9}), 3)
    0.8
    """
    joint, chosen = _by_predictor(_joint(model), predictors, levels)
    if not chosen:
        raise InputError("predictors: an IMP score needs one at least")
    return optimal_imp(joint, chosen)


def _joint(given: ModelSpec) -> Floats:
    """(2, bins): P(class, bin)."""
    with Origin(name="").explaining(), under("model"):
        model = Model.parse(given)
        if not isinstance(model, FixedDiscreteModel):
            raise InputError(f"`{model.kind}` is not one fixed distribution on bins")
        if getattr(model, "expected_error", None) is not None:
            raise InputError("depends on a sample; give `bayes_error`", ("expected_error",))
        if isinstance(c := model.class_probability, tuple):
            raise InputError(f"a CoD is for two classes, not {len(c)}")
        p, q = model.bin_probabilities(Sampling(n=0))
    return np.stack([c * np.asarray(p), (1 - c) * np.asarray(q)])


def _by_predictor(
    joint: Floats, predictors: Sequence[int] | None, levels: Sequence[int] | None
) -> tuple[Floats, set[int]]:
    """The joint law with an axis for each predictor, and the chosen predictors."""
    bins = joint.shape[1]
    shape = [2] * (bins.bit_length() - 1) if levels is None else list(levels)
    if math.prod(shape) != bins or min(shape, default=1) < 1:
        raise InputError(f"levels: needs each predictor's number of levels, with product {bins}")
    chosen = set(range(len(shape)) if predictors is None else predictors)
    if strangers := chosen - set(range(len(shape))):
        raise InputError(
            f"predictors: the model's are numbered 0 to {len(shape) - 1}, not {strangers.pop()!r}"
        )
    return joint.reshape(2, *shape), chosen


def estimate_cod(
    x: ArrayLike, y: ArrayLike, estimator: EstimatorSpec = "resub", seed: int = 0
) -> float:
    """Estimate the coefficient of determination (CoD) from one sample.

    The estimate is 1 − ε̂/ε₀. Here ε̂ is the estimated error of the histogram rule, and ε₀ is the
    rarer class's share of the sample.

    Parameters
    ----------
    x : array_like of shape (samples, predictors) or (samples,)
        The predictors. Each distinct value of a predictor is a level.
    y : array_like of shape (samples,)
        The labels, of two classes. Class 0 is the first in sorted order.
    estimator : str, dict or Estimator, default 'resub'
        The estimator of the error.
    seed : int, default 0
        The seed of the estimator's folds or resamples.

    Returns
    -------
    float
        The estimate. It is 1 if `y` is constant, and negative if ε̂ exceeds ε₀.

    Examples
    --------
    >>> from simlab.determination import estimate_cod
    >>> estimate_cod([0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1, 0])
    0.5
    """
    if np.ndim(y) != 1 or np.ndim(x) not in (1, 2) or not np.size(x):
        raise InputError("x must be (samples, predictors) and y (samples,), with some of each")
    codes = np.stack([_codes("x", column) for _, column in pd.DataFrame(x).items()])
    labels, levels = _codes("y", y), codes.max(axis=1) + 1
    if len(labels) != codes.shape[1]:
        raise InputError(f"x has {codes.shape[1]} samples, but y has {len(labels)}")
    if labels.max() > 1:
        raise InputError(f"y has {labels.max() + 1} different labels, but a CoD is for two")
    if (bins := most_bins(levels, len(levels))) > limits.BINS:
        raise InputError(f"x has more combinations of levels than the limit of {limits.BINS:,}")
    scorer = Scorer(codes, levels, checked_estimator(estimator, len(labels), bins), seed)
    return float(scorer.cods(labels == 1, np.arange(len(levels))[None])[0])


def _codes(name: str, values: Any) -> Ints:
    codes, _ = pd.factorize(pd.Series(values), sort=True)
    if codes.min(initial=0) < 0:
        raise InputError(f"{name} has a missing value, in sample {codes.argmin()}")
    return codes.astype(np.int32)
