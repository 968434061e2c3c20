"""The mistakes that classifiers make: counted on a sample, or as chances on a distribution."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core import mistakes_kernels as kernels
from simlab.science.core.responses import Responses
from simlab.science.core.sampling import class_shares
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed


@dataclass(frozen=True)
class Mistakes:
    """Points misclassified and points tested, each (2, trials): a row a class."""

    wrong: NDArray[Any]
    tested: NDArray[Any]

    @classmethod
    def held_out(cls, predicted: Bools, labels: Bools, weights: Ints) -> "Mistakes":
        """Among the points of weight 0, summed over the sets of (trials, points, sets) arrays."""
        return cls(*kernels.count_held_out(np.ascontiguousarray(predicted), labels, weights))

    @classmethod
    def none(cls, trials: int) -> "Mistakes":
        return cls(*np.zeros((2, 2, trials), np.int64))

    def add(self, trials: slice, more: "Mistakes") -> None:
        self.wrong[:, trials] += more.wrong
        self.tested[:, trials] += more.tested

    def rate(self, c: float | Floats | None = None) -> Floats:
        """All mistakes over all tests, or the class rates weighted by the shares that c gives.

        If only one class was tested its rate stands for both, unless it has no weight. Then, and
        if no class was tested, the rate is NaN.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            pooled = (self.wrong[0] + self.wrong[1]) / (self.tested[0] + self.tested[1])
            if c is None:
                return pooled
            rates = np.where(self.tested > 0, self.wrong / self.tested, pooled)
        shares = class_shares(c)
        is_known = ((shares > 0) & (self.tested > 0)).any(axis=0)
        return np.where(is_known, (shares * rates).sum(axis=0), np.nan)

    @property
    def responses(self) -> Responses:
        (wrong0, wrong1), (right0, right1) = self.wrong, self.tested - self.wrong
        return Responses.of_confusion(np.array([[right0, wrong0], [wrong1, right1]], float))


@dataclass(frozen=True)
class ClassErrors:
    """The law of a classifier's labels."""

    errors: Floats
    """(2, trials): the chance of a mistake in each class. One of no weight may have NaN."""
    c: Floats

    def among(self, sizes: NDArray[Any]) -> Mistakes:
        """What is expected of classes of these sizes."""
        wrong = np.where(sizes > 0, self.errors * sizes, 0)
        return Mistakes(wrong, np.broadcast_to(sizes, wrong.shape))

    @property
    def responses(self) -> Responses:
        return self.among(class_shares(self.c)).responses


def weighted_error(c: Floats, class_errors: Floats) -> Floats:
    """c·ε⁰ + (1 − c)·ε¹, from (2, trials). There is a c for each trial, or one for all."""
    return kernels.weighted_error(packed(np.ravel(c)), packed(class_errors))
