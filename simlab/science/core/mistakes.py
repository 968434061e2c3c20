"""The mistakes that classifiers make: counted on a sample, or as chances on a distribution."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core import mistakes_kernels as kernels
from simlab.science.core.fields import Shares
from simlab.science.core.responses import Responses
from simlab.science.core.sampling import Labels, class_shares
from simlab.science.numerics.arrays import Floats, Ints, packed


@dataclass(frozen=True)
class Mistakes:
    """Points misclassified and points tested, each (classes, trials)."""

    wrong: NDArray[Any]
    tested: NDArray[Any]
    called: NDArray[Any] | None = None
    """The `confusion`, where there are more than two classes and `wrong` does not settle it."""

    @classmethod
    def held_out(
        cls, predicted: Labels, labels: Labels, weights: Ints, classes: int = 2
    ) -> "Mistakes":
        """Among the points of weight 0, summed over the sets of (trials, points, sets) arrays."""
        predicted = np.ascontiguousarray(predicted)
        if classes == 2:
            return cls(*kernels.count_held_out(predicted, labels, weights))
        if predicted.max(initial=0) >= classes:
            raise ValueError(f"a label must be below {classes}, not {predicted.max()}")
        confusion = kernels.count_confusion(predicted, labels, weights, classes)
        return cls(off_diagonal(confusion), confusion.sum(axis=1), confusion)

    @classmethod
    def none(cls, trials: int, classes: int = 2) -> "Mistakes":
        called = None if classes == 2 else np.zeros((classes, classes, trials), np.int64)
        wrong, tested = np.zeros((2, classes, trials), np.int64)
        return cls(wrong, tested, called)

    def add(self, trials: slice, more: "Mistakes") -> None:
        self.wrong[:, trials] += more.wrong
        self.tested[:, trials] += more.tested
        if self.called is not None:
            self.called[..., trials] += more.confusion

    def rate(self, c: Shares | Floats | None = None) -> Floats:
        """All mistakes over all tests, or the class rates weighted by the shares that c gives.

        A class that was not tested takes the rate of those that were, unless they have no weight.
        Then, and if no class was tested, the rate is NaN.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            pooled = reduce(np.add, self.wrong) / reduce(np.add, self.tested)
            if c is None:
                return pooled
            rates = np.where(self.tested > 0, self.wrong / self.tested, pooled)
        shares = class_shares(c)
        is_known = ((shares > 0) & (self.tested > 0)).any(axis=0)
        return np.where(is_known, reduce(np.add, shares * rates), np.nan)

    @property
    def confusion(self) -> NDArray[Any]:
        """(true class, label given, trials)"""
        if self.called is not None:
            return self.called
        (wrong0, wrong1), (right0, right1) = self.wrong, self.tested - self.wrong
        return np.array([[right0, wrong0], [wrong1, right1]])

    @property
    def responses(self) -> Responses:
        return Responses.of_confusion(self.confusion.astype(float))

    def as_law(self, c: Floats) -> "ClassErrors":
        """Each class's counts as shares of its tests."""
        with np.errstate(invalid="ignore"):
            called = None if self.called is None else self.called / self.tested[:, None]
            return ClassErrors(self.wrong / self.tested, c, called)


@dataclass(frozen=True)
class ClassErrors:
    """The law of a classifier's labels."""

    errors: Floats
    """(classes, trials): the chance of a mistake in each class. One of no weight may have NaN."""
    c: Floats
    called: Floats | None = None
    """The `confusion`, where there are more than two classes."""

    @classmethod
    def of_confusion(cls, confusion: Floats, c: Floats) -> "ClassErrors":
        return cls(off_diagonal(confusion), c, None if len(confusion) == 2 else confusion)

    @property
    def confusion(self) -> Floats:
        """(true class, label given, trials): the chance of each label in each class."""
        return Mistakes(self.errors, np.ones(1), self.called).confusion

    def among(self, sizes: NDArray[Any]) -> Mistakes:
        """What is expected of classes of these sizes."""
        wrong, each = np.where(sizes > 0, self.errors * sizes, 0), sizes[:, None]
        called = None if self.called is None else np.where(each > 0, self.called * each, 0)
        return Mistakes(wrong, np.broadcast_to(sizes, wrong.shape), called)

    @property
    def responses(self) -> Responses:
        return self.among(class_shares(self.c)).responses


def off_diagonal(confusion: NDArray[Any]) -> NDArray[Any]:
    """(classes, …): each class's mistakes. They are added up, so that a small sum stays exact."""
    wrong = np.zeros_like(confusion[0])
    for label, column in enumerate(confusion.swapaxes(0, 1)):
        wrong[:label] += column[:label]
        wrong[label + 1 :] += column[label + 1 :]
    return wrong


def weighted_error(c: Floats, class_errors: Floats) -> Floats:
    """The mean of (classes, trials) errors. There is a c for each trial, or one for all."""
    if len(class_errors) == 2:
        return kernels.weighted_error(packed(np.ravel(c)), packed(class_errors))
    return reduce(np.add, c * class_errors)
