"""Error estimators that are written for one sample at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.caching import cached_property
from simlab.science.adapters.one_sample import (
    OneClassifier,
    Predict,
    as_matrix,
    checked_labels,
    checked_number,
    checked_points,
    checked_probabilities,
    checked_scores,
)
from simlab.science.core.bins import CountedSample
from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.judges import Judge
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.numerics.arrays import Floats, Ints


class SimpleEstimator(Estimator):
    """The base class of an estimator that sees one sample at a time. Define `estimate_one`.

    Where points come in subjects, it needs a parameter `groups`, and gets each point's subject
    there. It should keep those together, and pass the subjects on as `refit(X, y, groups)`.

    Examples
    --------
    >>> from simlab.extending import SimpleEstimator, check_estimator
    >>> class SplitHalf(SimpleEstimator):
    ...     def estimate_one(self, X, y, predict, refit, rng, measure):
    ...         half = len(y) // 2
    ...         classifier = refit(X[:half], y[:half])
    ...         return measure(classifier, X[half:], y[half:])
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
        measure: Any = None,
    ) -> float:
        """Estimate the true error, or another measure, of the classifier made from one sample.

        Parameters
        ----------
        X : ndarray of shape (n, features)
            The points, in random order. On a discrete model, the one column is the bin number.
        y : ndarray of shape (n,)
            Their classes, as integers from 0.
        predict : callable
            The classifier. `predict(points)` returns the class of each row. It also has the methods
            `predict`, `decision_function` and `predict_proba`.
        refit : callable
            `refit(X, y)` trains the same rule on other points, and returns such a classifier.
        rng : numpy.random.Generator
            The source of any randomness that the estimate needs.
        measure : callable, optional
            What to estimate. `measure(classifier, X, y, weights=None)` is its value on those
            points, or NaN if it is undefined there. To pool several classifiers, collect each one's
            `measure.response(classifier, X)`, and call `measure.value(y, response, weights=None)`.
            If your method has no parameter of this name, it estimates only the error rate.

        Returns
        -------
        float
            The estimate.
        """

    def check_in(self, setting: Setting) -> None:
        require_groups(self, self.estimate_one, setting)
        super().check_in(setting)

    def estimate(self, trained: Trained) -> Floats:
        return self._estimates(trained, ERROR_RATE)

    def estimate_measure(self, trained: Trained, measure: Measure) -> Floats:
        if measure is not ERROR_RATE and not self._takes_measure():
            raise NotImplementedError(f"`estimate_one` of `{self.kind}` has no parameter `measure`")
        return self._estimates(trained, measure)

    def serves(self, measure: Measure) -> bool:
        is_batched = type(self).estimate_measure is not SimpleEstimator.estimate_measure
        return super().serves(measure) and (is_batched or self._takes_measure())

    def _takes_measure(self) -> bool:
        return "measure" in inspect.signature(self.estimate_one).parameters

    def _estimates(self, trained: Trained, measure: Measure) -> Floats:
        scorer = _Scorer(measure, trained.setting.classes)
        asked: dict[str, Any] = {"measure": scorer} if self._takes_measure() else {}
        each = each_trial(trained, f"estimator {self.kind}", self.estimate_one, **asked)
        return np.array([checked_number(found, self.label) for found in each], float)


class _Scorer:
    """A measure of one classifier on one set of points, called as scikit-learn's scorers are."""

    def __init__(self, measure: Measure, classes: int) -> None:
        self._measure, self._classes = measure, classes

    def __call__(
        self, classifier: Any, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None
    ) -> float:
        return self.value(y, self.response(classifier, X), weights)

    def response(self, classifier: Any, X: ArrayLike) -> NDArray[Any]:
        if self._measure.needs == "labels":
            return getattr(classifier, "predict", classifier)(X)
        if self._measure.needs == "scores":
            return classifier.decision_function(X)
        return classifier.predict_proba(X)

    def value(self, y: ArrayLike, response: ArrayLike, weights: ArrayLike | None = None) -> float:
        count, classes = np.size(y), self._classes
        labels = checked_labels(y, count, "the y given to `measure`", classes)
        mass = np.ones(count) if weights is None else np.asarray(weights, float)
        if mass.shape != (count,) or not (np.isfinite(mass) & (mass >= 0)).all():
            raise ValueError(f"the weights given to `measure` must be {count} numbers, each ≥ 0")
        if not mass.any():
            return np.nan
        arrays: Any = self._checked(response, count), labels.view(np.uint8), mass
        values, true, mass = (each[None, :, None] for each in arrays)
        return self._measure.of(Responses(values, true, mass, classes)).item()

    def _checked(self, response: ArrayLike, count: int) -> Labels | Floats:
        source = f"the {self._measure.needs} given to `measure`"
        if self._measure.needs == "scores":
            return checked_scores(response, count, source)
        check = checked_labels if self._measure.needs == "labels" else checked_probabilities
        return check(response, count, source, self._classes)


def _takes_groups(method: Callable[..., Any]) -> bool:
    """A parameter with a default of its own, as in `groups=5`, means something else."""
    parameter = inspect.signature(method).parameters.get("groups")
    return parameter is not None and parameter.default in (None, parameter.empty)


def require_groups(judge: Judge, method: Callable[..., Any], setting: Setting) -> None:
    if not _takes_groups(method):
        judge.refuse_subjects(setting, f"`{method.__name__}` has no parameter `groups`")


def each_trial(
    trained: Trained, purpose: str, method: Callable[..., Any], **asked: Any
) -> Iterator[Any]:
    """What code that sees one sample at a time returns for X, y, `predict`, `refit` and `rng`."""
    sample, streams = trained.dealt, trained.sample.streams.child(purpose)
    takes_groups = _takes_groups(method)
    for trial in range(len(sample)):
        rng, one = streams.generator(trial), OneTrial(trained, trial)
        rows = rng.permutation(sample.n)  # a sample may list its points by class
        X, y = as_matrix(sample.features[trial, rows]), sample.labels[trial, rows].astype(np.int64)
        if takes_groups:
            asked["groups"] = rows if sample.groups is None else sample.groups[trial, rows]
        yield method(X, y, one, one.refit, rng, **asked)


class OneTrial:
    """One trial's classifier, which is trained only if it is used, and its rule as `refit`."""

    def __init__(self, trained: Trained, trial: int) -> None:
        self.rule, self.setting = trained.rule, trained.setting
        self.sample = trained.sample[trial : trial + 1]
        self.refits = 0

    @cached_property
    def _classifier(self) -> OneClassifier:
        # A fit does not depend on its batch, so this is the classifier whose error is stored.
        return OneClassifier(self.rule.fit(self.sample.whole(), self.setting), self.setting)

    def predict(self, X: ArrayLike) -> Ints:
        return self._classifier.predict(X)

    __call__ = predict

    def decision_function(self, X: ArrayLike) -> Floats:
        return self._classifier.decision_function(X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._classifier.predict_proba(X)

    def refit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> OneClassifier:
        space, classes = self.setting.space, self.setting.classes
        points = checked_points(X, space, "the X given to `refit`", self.setting.has_gaps)[None]
        labels = checked_labels(y, points.shape[1], "the y given to `refit`", classes)[None]
        self.refits += 1
        streams = self.sample.streams.child("refit").split(range(self.refits, self.refits + 1))
        new = {"features": points, "labels": labels, "groups": None, "copies": None}
        if groups is not None and self.sample.groups is not None:
            if np.shape(groups) != labels.shape[1:]:
                raise ValueError("the groups given to `refit` must have one subject for each point")
            new["groups"] = np.unique(groups, return_inverse=True)[1][None]
        elif space.discrete:  # in the order in which a model lists them
            listed = CountedSample.of(Sample(points, labels, streams, classes, bins=space.size))
            new |= {"features": listed.features, "labels": listed.labels}
        sample = self.sample.take(np.zeros(1, np.int64), streams=streams, **new)
        return OneClassifier(self.rule.fit(sample.whole(), self.setting), self.setting)
