"""Classifiers that are built on others, and pass on their responses and their form."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers import linear_kernels as kernels
from simlab.science.classifiers.linear import points_once
from simlab.science.core.classifiers import Classifiers, Form
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints


class Wrapper(Classifiers):
    """Classifiers that treat all sorts of response alike. Define `respond`."""

    @abstractmethod
    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]: ...

    def predict(self, features: NDArray[Any]) -> Bools:
        return self.respond("labels", features)

    def scores(self, features: NDArray[Any]) -> Floats:
        return self.respond("scores", features)

    def probabilities(self, features: NDArray[Any]) -> Floats:
        return self.respond("probabilities", features)


@dataclass(frozen=True)
class Simplified(Wrapper):
    """Classifiers whose labels, and whose form, are those of a simpler sort."""

    simple: Classifiers
    full: Classifiers
    """They give the responses that the form does not settle."""

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        is_settled = self.simple.form().settles(need)
        return (self.simple if is_settled else self.full).respond(need, features)

    def form(self) -> Form:
        return replace(self.simple.form(), classifiers=self)

    def own_object(self, trial: int) -> Any:
        return self.full.own_object(trial)

    def describe(self) -> dict[str, Any]:
        return self.simple.describe()


@dataclass(frozen=True)
class OnFeatures(Wrapper):
    """Classifiers that each see only some of the features."""

    classifiers: Classifiers
    """Of any type, for trials · sets samples of one set each, as `narrowed` lays them out."""
    selected: Ints
    """(trials, sets, k): the features that each one sees."""

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        values = self.classifiers.respond(need, columns(features, self.selected))[:, :, 0]
        return values.reshape(*self.selected.shape[:2], *values.shape[1:]).swapaxes(1, 2)

    def form(self) -> Form:
        inner, features = self.classifiers.form(), self.selected
        if inner.features is not None:
            features = np.take_along_axis(
                features, inner.features.reshape(*features.shape[:2], -1), 2
            )
        return replace(inner, features=features)

    def own_object(self, trial: int) -> Any:
        return self.classifiers.own_object(trial)

    def describe(self) -> dict[str, Any]:
        return {"selected": self.selected[0, 0], **self.classifiers.describe()}


def columns(features: Floats, selected: Ints | None) -> Floats:
    """(trials · sets, points, k): each set's `selected` features; or all, if there is no choice."""
    return features if selected is None else kernels.gather(points_once(features), selected)


def narrowed(training: TrainingSets, selected: Ints) -> TrainingSets:
    """Each set as the only one of a sample of its own, which has just its `selected` features."""
    trials, sets = training.shape
    sample, weights, streams = training.sample, training.resampled, training.streams
    if weights is not None:
        weights = np.ascontiguousarray(weights.transpose(0, 2, 1))
        weights = weights.reshape(trials * sets, sample.n, 1)
    labels = np.repeat(sample.labels, sets, axis=0)
    each = Sample(columns(sample.features, selected), labels, streams)
    return TrainingSets(each, weights, lambda: streams)
