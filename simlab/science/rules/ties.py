"""On features that take few values, scores tie on paper, and rounding must not part them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers.likeliest import LeastCost, Likeliest
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Classifiers, Form, Linear
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import likeliest
from simlab.science.numerics.arrays import Bools, Floats, packed
from simlab.science.numerics.spreads_kernels import take_few_values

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
