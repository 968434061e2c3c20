"""Intervals that are written for one sample at a time."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.science.adapters.estimators import each_trial
from simlab.science.adapters.one_sample import Predict, checked_number
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.numerics.arrays import Floats, Ints


class SimpleInterval(Interval):
    """An interval that sees one sample at a time. Define `bounds_one`."""

    @abstractmethod
    def bounds_one(
        self,
        X: NDArray[Any],
        y: Ints,
        predict: Predict,
        refit: Callable[[ArrayLike, ArrayLike], Predict],
        rng: np.random.Generator,
    ) -> tuple[float, float]:
        """The lower and the upper end at `self.level`, for the classifier `predict` of X and y.

        `refit(X, y)` trains the rule on other points, and returns that classifier.
        """

    def bounds(self, trained: Trained) -> tuple[Floats, Floats]:
        ends = []
        for given in each_trial(trained, f"interval {self.kind}"):
            pair = self.bounds_one(*given)
            if np.shape(pair) != (2,):
                raise TypeError(f"`{self.label}` must return two numbers, not {pair!r:.60}")
            ends.append([checked_number(end, self.label) for end in pair])
        low, high = np.transpose(ends)
        return low, high
