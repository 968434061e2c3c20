"""Intervals that are written for one sample at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.science.adapters.estimators import each_trial, require_groups
from simlab.science.adapters.one_sample import Predict, checked_number
from simlab.science.core.setting import Setting
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.numerics.arrays import Floats, Ints


class SimpleInterval(Interval):
    """The base class of an interval that sees one sample at a time. Define `bounds_one`.

    Where points come in subjects, it needs a parameter `groups`, as a `SimpleEstimator` does.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import SimpleInterval
    >>> class Hoeffding(SimpleInterval):
    ...     def bounds_one(self, X, y, predict, refit, rng):
    ...         half = len(y) // 2
    ...         wrong = refit(X[:half], y[:half])(X[half:]) != y[half:]
    ...         margin = np.sqrt(np.log(2 / (1 - self.level)) / (2 * len(wrong)))
    ...         return wrong.mean() - margin, wrong.mean() + margin
    >>> intervals = [Hoeffding(level=0.9)]
    """

    __public__ = ("bounds_one", "check")

    @abstractmethod
    def bounds_one(
        self,
        X: NDArray[Any],
        y: Ints,
        predict: Predict,
        refit: Callable[[ArrayLike, ArrayLike], Predict],
        rng: np.random.Generator,
    ) -> tuple[float, float]:
        """Find the interval at `self.level` for the classifier that was made from one sample.

        Parameters
        ----------
        X : ndarray of shape (n, features)
            The points, in random order. On a discrete model, the one column is the bin number.
        y : ndarray of shape (n,)
            Their classes, as integers from 0.
        predict : callable
            The classifier. `predict(points)` returns the class of each row.
        refit : callable
            `refit(X, y)` trains the same rule on other points, and returns a new `predict`.
        rng : numpy.random.Generator
            The source of any randomness that the interval needs.

        Returns
        -------
        low, high : float
            The two ends. simlab clips them to the measure's range.
        """

    def check_in(self, setting: Setting) -> None:
        require_groups(self, self.bounds_one, setting)
        super().check_in(setting)

    def bounds(self, trained: Trained) -> tuple[Floats, Floats]:
        ends = []
        for pair in each_trial(trained, f"interval {self.kind}", self.bounds_one):
            if np.shape(pair) != (2,):
                raise TypeError(f"`{self.label}` must return two numbers, not {pair!r:.60}")
            ends.append([checked_number(end, self.label) for end in pair])
        low, high = np.transpose(ends)
        return low, high
