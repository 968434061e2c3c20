"""With more features than points, a linear rule can work in the n dimensions that they span."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from simlab.science.classifiers.likeliest import Softmax
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import packed

Planes = TypeVar("Planes", bound=LinearClassifiers | Softmax)


def fit_in_span(training: TrainingSets, fit: Callable[[TrainingSets], Planes]) -> Planes:
    """For a `fit` that a rotation or a shift of the features does not affect."""
    sample = training.sample
    origin = sample.features[:, :1]
    points = sample.features - origin
    squares, axes = np.linalg.eigh(points @ points.transpose(0, 2, 1))
    squares, axes = squares[:, None, ::-1], axes[..., ::-1]
    spanned = squares > 1e-13 * squares[..., :1]
    lengths = np.sqrt(np.where(spanned, squares, 1))
    inside = Sample(axes * lengths * spanned, sample.labels, sample.streams, sample.classes)
    fitted = fit(replace(training, sample=inside))
    weights = packed(fitted.weights / lengths) @ packed(axes.transpose(0, 2, 1)) @ points
    return replace(fitted, weights=weights, offset=fitted.offset - (weights * origin).sum(axis=2))
