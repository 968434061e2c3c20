"""Classifiers that are a user's own objects, or scikit-learn's: one for each training set."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.adapters.one_sample import (
    as_matrix,
    checked_labels,
    checked_probabilities,
    checked_scores,
)
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import NotGivenError
from simlab.science.core.responses import Need
from simlab.science.core.sampling import label_type
from simlab.science.numerics.arrays import Floats, Ints


@dataclass(frozen=True)
class OneClass:
    """The classifier of a training set that has one class."""

    label: int
    classes: int

    def predict(self, X: NDArray[Any]) -> Ints:
        return np.full(len(X), self.label)

    def decision_function(self, X: NDArray[Any]) -> Floats:
        return np.full(len(X), np.inf if self.label else -np.inf)

    def predict_proba(self, X: NDArray[Any]) -> Floats:
        return np.eye(self.classes)[self.predict(X)]


class Predictor:
    """One such object, with its answers checked."""

    def __init__(self, trained: Any, rng: np.random.Generator, rule: str, classes: int) -> None:
        self.trained, self.rule, self.classes = trained, rule, classes
        self.predict = getattr(trained, "predict", trained)
        if not callable(self.predict):
            raise TypeError(
                f"`train` of `{rule}` must return a function or an object with `predict`, "
                f"not {type(trained).__name__}"
            )
        self._rng, self._state = rng, rng.bit_generator.state

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        # One that tosses coins must answer alike whichever estimators have asked it before.
        bits: Any = self._rng.bit_generator
        bits.state = self._state
        bits.advance(zlib.crc32(features[:1].tobytes()) << 64)
        X, count = as_matrix(features), len(features)
        if need == "labels":
            return checked_labels(
                self.predict(X), count, f"the predictions of `{self.rule}`", self.classes
            )
        if need == "scores" and self.classes > 2:
            raise NotGivenError("a score tells two classes apart, but there are more")
        if need == "scores" and hasattr(self.trained, "decision_function"):
            scores = self.trained.decision_function(X)
            return checked_scores(scores, count, f"the scores of `{self.rule}`")
        if not hasattr(self.trained, "predict_proba"):
            raise NotGivenError(f"the classifier of `{self.rule}` has no `predict_proba`")
        source = f"the probabilities of `{self.rule}`"
        probabilities = checked_probabilities(self._of_every_class(X), count, source, self.classes)
        return probabilities[:, 1] if need == "scores" else probabilities

    def _of_every_class(self, X: NDArray[Any]) -> Any:
        """scikit-learn gives a column for each class that it was trained on."""
        given = self.trained.predict_proba(X)
        seen = getattr(self.trained, "classes_", range(self.classes))
        return (
            given
            if len(seen) == self.classes
            else given @ np.equal.outer(seen, range(self.classes))
        )


@dataclass(frozen=True)
class OwnPredictors(Wrapper):
    members: list[list[Predictor]]
    """By trial, then by set."""

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        classes = self.members[0][0].classes
        shape = (*features.shape[:2], len(self.members[0]), *[classes] * (need == "probabilities"))
        values = np.empty(shape, label_type(classes) if need == "labels" else float)
        for trial, members in enumerate(self.members if values.size else ()):
            for index, member in enumerate(members):
                values[trial, :, index] = member.respond(need, features[trial])
        return values

    def own_object(self, trial: int) -> Any:
        return self.members[trial][0].trained

    def describe(self) -> dict[str, Any]:
        trained = self.own_object(0)
        return {"classifier": getattr(trained, "__qualname__", None) or repr(trained)}
