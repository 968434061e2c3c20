"""With more features than points, a linear rule can work in the n dimensions that they span."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from simlab.science.classifiers.likeliest import Softmax
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.rules.ties import is_coarse

Planes = TypeVar("Planes", bound=LinearClassifiers | Softmax)

_ROUNDING = 1e-12  # of a coordinate, as a share of the longest axis


def fit_in_span(training: TrainingSets, fit: Callable[[TrainingSets], Planes]) -> Planes:
    """For a `fit` that a rotation or a shift of the features does not affect."""
    sample = training.sample
    origin = sample.features[:, :1]
    points = sample.features - origin
    squares, axes = np.linalg.eigh(points @ points.transpose(0, 2, 1))
    squares, axes = squares[:, None, ::-1], axes[..., ::-1]
    spanned = squares > 1e-13 * squares[..., :1]
    lengths = np.sqrt(np.where(spanned, squares, 1))
    coordinates = _tied(axes * lengths * spanned, _ROUNDING * lengths[..., :1])
    inside = sample.but(features=coordinates, columns=None)
    inside.cached(is_coarse, lambda: is_coarse(sample))  # a rotation keeps the ties
    fitted = fit(replace(training, sample=inside))
    weights = packed(fitted.weights / lengths) @ packed(axes.transpose(0, 2, 1)) @ points
    return replace(fitted, weights=weights, offset=fitted.offset - (weights * origin).sum(axis=2))


def _tied(coordinates: Floats, tolerance: Floats) -> Floats:
    """Make points equal on an axis where only rounding parts them, which would pass for spread."""
    order = np.argsort(coordinates, axis=1)
    ranked = np.take_along_axis(coordinates, order, axis=1)
    rises = np.diff(ranked, axis=1, prepend=-np.inf) > tolerance
    np.put_along_axis(
        coordinates, order, np.maximum.accumulate(np.where(rises, ranked, -np.inf), axis=1), axis=1
    )
    return coordinates
