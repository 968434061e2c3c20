"""Error estimators that are written for one sample at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.caching import cached_property
from simlab.science.adapters.one_sample import (
    OneClassifier,
    Predict,
    checked_labels,
    checked_number,
    checked_points,
    shuffled_points,
)
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats, Ints


class SimpleEstimator(Estimator):
    """The base class of an estimator that sees one sample at a time. Define `estimate_one`.

    Examples
    --------
    >>> from simlab.extending import SimpleEstimator, check_estimator
    >>> class SplitHalf(SimpleEstimator):
    ...     def estimate_one(self, X, y, predict, refit, rng):
    ...         half = len(y) // 2
    ...         classifier = refit(X[:half], y[:half])
    ...         return (classifier(X[half:]) != y[half:]).mean()
    >>> check_estimator(SplitHalf(), rule="histogram")
    """

    __public__ = ("estimate_one", "check")

    @abstractmethod
    def estimate_one(
        self,
        X: NDArray[Any],
        y: Ints,
        predict: Predict,
        refit: Callable[[ArrayLike, ArrayLike], Predict],
        rng: np.random.Generator,
    ) -> float:
        """Estimate the true error of the classifier that the rule made from one sample.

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
            The source of any randomness that the estimate needs.

        Returns
        -------
        float
            The estimated error rate.
        """

    def estimate(self, trained: Trained) -> Floats:
        each = each_trial(trained, f"estimator {self.kind}")
        estimates = [checked_number(self.estimate_one(*given), self.label) for given in each]
        return np.array(estimates, float)


def each_trial(trained: Trained, purpose: str) -> Iterator[tuple[Any, ...]]:
    """X, y, `predict`, `refit` and `rng`, as code that sees one sample at a time takes them."""
    streams = trained.sample.streams.child(purpose)
    for trial in range(len(trained.sample)):
        rng, one = streams.generator(trial), _OneTrial(trained, trial)
        yield *shuffled_points(trained.sample, trial, 1, rng), one.predict, one.refit, rng


class _OneTrial:
    """One trial's classifier and its rule, as plain functions of X and y."""

    def __init__(self, trained: Trained, trial: int) -> None:
        self.rule, self.setting = trained.rule, trained.setting
        self.sample = trained.sample[trial : trial + 1]
        self.refits = 0

    @cached_property
    def _classifier(self) -> Classifiers:
        # A fit does not depend on its batch, so this is the classifier whose error is stored.
        return self.rule.fit(self.sample.whole(), self.setting)

    def predict(self, X: ArrayLike) -> Ints:
        return OneClassifier(self._classifier, self.setting.space).predict(X)

    def refit(self, X: ArrayLike, y: ArrayLike) -> Predict:
        space, classes = self.setting.space, self.setting.classes
        points = checked_points(X, space, "the X given to `refit`")[None]
        labels = checked_labels(y, points.shape[1], "the y given to `refit`", classes)[None]
        self.refits += 1
        streams = self.sample.streams.child("refit").split(range(self.refits, self.refits + 1))
        sample = Sample(points, labels, streams, classes)
        if space.discrete:
            sample = DiscreteSample.from_points(
                points, labels, space.size, streams, classes=classes
            )
        sample = sample.cut_from(self.sample, np.zeros(1, np.int64))
        return OneClassifier(self.rule.fit(sample.whole(), self.setting), space).predict
