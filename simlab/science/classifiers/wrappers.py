"""Classifiers that are built on others, and pass on their responses and their form."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers import linear_kernels as kernels
from simlab.science.classifiers.linear import points_once
from simlab.science.core.classifiers import Classifiers, Form, Linear, Opaque, Quadratic
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints


class Wrapper(Classifiers):
    """The base class of classifiers that are built on others. Define `respond`.

    That one method then gives the labels, the scores and the probabilities.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import LinearClassifiers, Wrapper
    >>> class OnLogarithms(Wrapper):
    ...     def __init__(self, inner):
    ...         self.inner = inner
    ...     def respond(self, need, features):
    ...         return self.inner.respond(need, np.log(features))
    >>> linear = LinearClassifiers(weights=np.ones((1, 1, 1)), offset=np.zeros((1, 1)))
    >>> OnLogarithms(linear).predict(np.array([[[0.5], [2.0]]])).ravel().tolist()
    [False, True]
    """

    @abstractmethod
    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        """Give one sort of response at each trial's points, from each of its classifiers.

        Parameters
        ----------
        need : {"labels", "scores", "probabilities"}
            The sort of response.
        features : ndarray of shape (trials, points, features)
            The points, or (trials, points) bin numbers on a discrete model. Do not write to it.

        Returns
        -------
        ndarray
            Labels or scores of shape (trials, points, sets), or probabilities of shape
            (trials, points, sets, classes).
        """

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
    """Of any type, for the samples that `narrowed` makes."""
    selected: Ints
    """(trials, sets or 1, k): the features that each one sees."""
    trained_on: tuple[Floats, Floats] | None = None
    """The sample's features, and their `columns`, if those are at hand."""

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        whole, seen = self.trained_on or (None, None)
        if seen is None or features is not whole:
            seen = columns(features, self.selected)
        values = self.classifiers.respond(need, seen)
        return by_set(values, self.selected.shape[1])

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


@dataclass(frozen=True)
class Rescaled(Wrapper):
    """Classifiers that each see (x − centre) / scale."""

    classifiers: Classifiers
    """For the samples that `apart` makes, unless the sets of a trial share their units."""
    centre: Floats
    """(trials, sets or 1, d), as is `scale`."""
    scale: Floats

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        values = self.classifiers.respond(need, rescaled(features, self.centre, self.scale))
        return by_set(values, self.centre.shape[1])

    def form(self) -> Form:
        inner, centre, scale = self.classifiers.form(), self.centre, self.scale
        if inner.features is not None or not isinstance(inner, Linear | Quadratic):
            return Opaque(classifiers=self)
        offset = inner.offset.reshape(len(centre), -1)
        weights = inner.weights.reshape(*offset.shape, -1) / scale
        if isinstance(inner, Linear):
            offset = offset - (weights * centre).sum(axis=2)
            return replace(inner, weights=weights, offset=offset, classifiers=self)
        quadratic = inner.quadratic.reshape(*weights.shape, -1)
        quadratic = quadratic / scale[..., None] / scale[..., None, :]
        origin = centre + scale * inner.origin.reshape(weights.shape)
        return Quadratic(quadratic, weights, offset, origin, classifiers=self)

    def describe(self) -> dict[str, Any]:
        scaling = {"centre": self.centre[0, 0], "scale": self.scale[0, 0]}
        return scaling | self.classifiers.describe()


def by_set(values: NDArray[Any], sets: int) -> NDArray[Any]:
    """Responses by trial, point and set, from those of each set as a sample of its own."""
    if sets == 1:
        return values
    return values.reshape(-1, sets, values.shape[1], *values.shape[3:]).swapaxes(1, 2)


def columns(features: Floats, selected: Ints | None) -> Floats:
    """(trials · sets, points, k): each set's `selected` features; or all, if there is no choice."""
    return features if selected is None else kernels.gather(points_once(features), selected)


def rescaled(features: Floats, centre: Floats, scale: Floats) -> Floats:
    """(trials · sets, points, d): the points in each set's own units."""
    points = (features[:, None] - centre[:, :, None]) / scale[:, :, None]
    return points.reshape(-1, *features.shape[1:])


def narrowed(training: TrainingSets, selected: Ints) -> TrainingSets:
    """The sets on their `selected` features. Unless they share those, they are `apart`."""
    sample, features = training.sample, columns(training.sample.features, selected)
    if selected.shape[1] < training.shape[1]:
        return replace(training, sample=sample.with_features(features, sample.streams))
    return apart(training, features)


def apart(training: TrainingSets, features: Floats) -> TrainingSets:
    """Each set as the only one of a sample of its own, whose `features` are (trials · sets, …)."""
    trials, sets = training.shape
    sample, weights, streams = training.sample, training.resampled, training.streams
    if weights is not None:
        weights = np.ascontiguousarray(weights.transpose(0, 2, 1))
        weights = weights.reshape(trials * sets, sample.n, 1)
    return TrainingSets(sample.with_features(features, streams), weights, lambda: streams)
