"""Fitting to awkward features: far from 0, more than the points, or with few values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers.likeliest import LeastCost, Likeliest, Softmax
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.classifiers.mapped import Mapped, Rescaling
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Classifiers, Form, Linear
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import likeliest
from simlab.science.numerics.arrays import Bools, Floats, packed
from simlab.science.numerics.spreads_kernels import far_origins, take_few_values


def fit_near_origin(
    training: TrainingSets, fit: Callable[[TrainingSets], Classifiers]
) -> Classifiers:
    """For a `fit` that a shift of the features does not affect."""
    near, origin = near_origin(training.sample)
    if near is training.sample:
        return fit(training)
    return Mapped(fit(replace(training, sample=near)), Rescaling(origin, np.ones(origin.shape)))


def near_origin(sample: Sample) -> tuple[Sample, Floats]:
    """The sample with its far features moved, and what was taken from them, (trials, 1, d)."""
    origin = far_origins(packed(sample.features))
    if not origin.any():
        return sample, origin
    return sample.but(features=sample.features - origin), origin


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


CLOSED_FORM = 2.0**-30
"""A step far above the rounding of log odds that have a formula."""


def is_coarse(sample: Sample) -> Bools:
    """(trials,): whether every feature repeats a few values."""
    return sample.cached(is_coarse, lambda: take_few_values(packed(sample.features)))


def keeping_ties(
    classifiers: Classifiers,
    sample: Sample,
    step: Callable[[Sample], Floats | float] = lambda _: CLOSED_FORM,
) -> Classifiers:
    """On a coarse sample, round the scores to multiples of each trial's `step`."""
    if isinstance(classifiers, LeastCost) or not (coarse := is_coarse(sample)).any():
        return classifiers
    return _Rounded(classifiers, (step(sample) * coarse)[:, None, None])


def squared_reach(sample: Sample) -> Floats:
    """(trials,): a bound on the squared distances between points, rounded up to a power of 2."""
    return np.ldexp(1.0, np.frexp((np.ptp(sample.features, axis=1) ** 2).sum(axis=1))[1])


@dataclass(frozen=True)
class _Rounded(Wrapper):
    classifiers: Classifiers
    step: Floats
    """(trials, 1, 1); 0 where the scores stay as they are."""

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        if need == "probabilities":
            return self.classifiers.probabilities(features)
        if need == "labels" and isinstance(self.classifiers, Likeliest):
            return likeliest(self._rounded(self.classifiers.log_masses(features)))
        scores = self._rounded(self.classifiers.scores(features))
        return scores if need == "scores" else scores > 0

    def form(self) -> Form:
        inner = replace(self.classifiers.form(), classifiers=self)
        if isinstance(inner, Linear):  # an ensemble reads its members' labels from this
            return replace(inner, offset=inner.offset - self.step[..., 0] / 2)
        return inner

    def describe(self) -> dict[str, Any]:
        return self.classifiers.describe()

    def _rounded(self, scores: Floats) -> Floats:
        step = np.where(self.step > 0, self.step, 1)
        return np.where(self.step > 0, np.rint(scores / step) * step, scores)
