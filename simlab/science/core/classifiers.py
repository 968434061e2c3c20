"""Trained classifiers, and the mistakes that they make on a sample."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core import classifiers_kernels as kernels
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints

Ballots = Iterable[tuple["Classifiers", Ints]]
"""Members of an ensemble, each with its number of votes, (trials, sets)."""


@dataclass(frozen=True)
class Mistakes:
    """Points misclassified and points tested, each (2, trials): a row a class."""

    wrong: NDArray[Any]
    tested: NDArray[Any]

    def rate(self, c: float | None = None) -> Floats:
        """All mistakes over all tests, or the two class rates weighted by c and 1 − c.

        If only one class was tested its rate stands for both. If none was, the rate is NaN.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            pooled = (self.wrong[0] + self.wrong[1]) / (self.tested[0] + self.tested[1])
            if c is None:
                return pooled
            rate0, rate1 = np.where(self.tested > 0, self.wrong / self.tested, pooled)
        return c * rate0 + (1 - c) * rate1


def weighted_error(c: Floats, class_errors: Floats) -> Floats:
    """c·ε⁰ + (1 − c)·ε¹, from (2, trials). There is a c for each trial, or one for all."""
    return kernels.weighted_error(
        *(np.require(a, float, ["C", "W"]) for a in (np.ravel(c), class_errors))
    )


class Classifiers(ABC):
    """One classifier for each training set of each trial."""

    @abstractmethod
    def predict(self, features: NDArray[Any]) -> Bools:
        """(trials, points, sets) labels for features laid out as in a `Sample`."""

    def training_mistakes(self, sample: Sample) -> Mistakes:
        """Mistakes on the sample, of classifiers trained on the whole of it."""
        wrong = self.predict(sample.features)[..., 0] != sample.labels
        by_class = [(wrong & ~sample.labels).sum(axis=1), (wrong & sample.labels).sum(axis=1)]
        return Mistakes(np.stack(by_class), sample.class_sizes)

    def held_out_mistakes(self, training: TrainingSets) -> Mistakes:
        """Mistakes on the points that each set leaves out, summed over a trial's sets."""
        sample = training.sample
        predicted = np.ascontiguousarray(self.predict(sample.features))
        return Mistakes(*kernels.count_held_out(predicted, sample.labels, training.weights))

    @classmethod
    def vote(cls, ballots: Ballots) -> "Classifiers":
        """The majority vote of classifiers of this type."""
        return Committee(tuple(ballots))

    def describe(self) -> dict[str, Any]:
        """The first trial's classifier, for `replay`."""
        return {"type": type(self).__name__}


@dataclass(frozen=True)
class Committee(Classifiers):
    """A majority vote. A tie goes to class 0."""

    ballots: tuple[tuple[Classifiers, Ints], ...]

    def predict(self, features: NDArray[Any]) -> Bools:
        lead = sum(
            np.where(member.predict(features), votes[:, None], -votes[:, None])
            for member, votes in self.ballots
        )
        return np.greater(lead, 0)

    def describe(self) -> dict[str, Any]:
        return {"members": [member.describe() for member, _ in self.ballots]}
