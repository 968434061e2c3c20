"""Maps of the features, and the classifiers that see points through one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers import linear_kernels as kernels
from simlab.science.classifiers.linear import points_once
from simlab.science.classifiers.wrappers import Wrapper, before
from simlab.science.core.classifiers import (
    Choice,
    Classifiers,
    Constant,
    Form,
    Linear,
    Opaque,
    Quadratic,
)
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints, row_sums


class FeatureMap(ABC):
    """A dataclass, each of whose arrays is (trials, sets, …): what a step has learnt.

    With one set, or with no array, all the training sets of a trial share the map.
    """

    treats_features_apart: ClassVar[bool] = False
    """Whether each feature is mapped by itself, with the terms in its place on the last axis."""
    reads_total: ClassVar[bool] = False
    """Whether it has no terms, and a feature's image follows from it and the sum of them all."""

    @abstractmethod
    def __call__(self, features: NDArray[Any]) -> NDArray[Any]:
        """(trials · sets, points, …): each trial's points, as each of its sets sees them."""

    def undone(self, form: Form) -> Form | None:
        """The same form in the features before the map, if it has one. It is laid out by trial."""
        return None

    @property
    def spared(self) -> Bools | None:
        """(trials, sets, d): the features that it leaves alone, if it sets all others to 0."""
        return None

    @property
    def terms(self) -> dict[str, NDArray[Any]]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    @property
    def sets(self) -> int:
        return next((each.shape[1] for each in self.terms.values()), 1)

    def __getitem__(self, trials: slice | Ints) -> Self:
        return self._with(lambda term: term[trials])

    def on_columns(self, selected: Ints) -> Self:
        """The map of just the (trials, sets, k) selected features, with each set as a trial."""
        count, k = selected[..., 0].size, selected.shape[2]
        return self._with(lambda term: np.take_along_axis(term, selected, 2).reshape(count, 1, k))

    def seen_by(self, training: TrainingSets, **changes: Any) -> TrainingSets:
        """The sets on the mapped features. `changes` are those of their sample's other fields."""
        changes = {"features": self(training.sample.features), "origin": None} | changes
        if not self.terms or self.sets < training.shape[1]:
            return replace(training, sample=training.sample.but(**changes))
        return training.apart(**changes)

    def _with(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Self:
        own: Any = self
        return replace(own, **{name: change(term) for name, term in self.terms.items()})


@dataclass(frozen=True)
class Mapped(Wrapper):
    classifiers: Classifiers
    """Those of the sets that the map's `seen_by` makes."""
    mapping: FeatureMap
    trained_on: tuple[NDArray[Any], NDArray[Any]] | None = None
    """The sample's features and their image, which is thus not made again."""

    def __getstate__(self) -> dict[str, Any]:
        """A saved classifier must not give away its sample."""
        return vars(self) | {"trained_on": None}

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        whole, seen = self.trained_on or (None, None)
        if seen is None or features is not whole:
            seen = self.mapping(features)
        values, sets = self.classifiers.respond(need, seen), self.mapping.sets
        if sets == 1:
            return values
        return values.reshape(-1, sets, values.shape[1], *values.shape[3:]).swapaxes(1, 2)

    def form(self) -> Form:
        inner, mapping = self.classifiers.form(), self.mapping
        if isinstance(inner, Choice) and inner.features is None:
            options = [Mapped(option, mapping) for option in inner.options]
            return Choice(options, self._by_trial(inner.chosen), classifiers=self)
        if isinstance(mapping, Columns):
            return replace(inner, features=mapping.among(self._by_trial(inner.features)))
        if inner.features is not None and mapping.treats_features_apart:
            # Only the selected features of a test point need then be drawn.
            selected = self._by_trial(inner.features)
            narrow = Mapped(inner.classifiers, mapping.on_columns(selected))
            return replace(narrow.form(), features=selected)
        terms = {name: self._by_trial(each) for name, each in vars(inner).items()}
        if isinstance(inner, Constant) and inner.features is None:
            return Constant(terms["labels"], classifiers=inner.classifiers)
        is_plane = isinstance(inner, Linear | Quadratic)
        found = mapping.undone(replace(inner, **terms)) if is_plane else None
        return replace(found, classifiers=self) if found else Opaque(classifiers=self)

    def own_object(self, trial: int) -> Any:
        is_as_given = isinstance(self.mapping, Columns | Binning)
        return self.classifiers.own_object(trial) if is_as_given else None

    def describe(self) -> dict[str, Any]:
        learnt = {name: term[0, 0] for name, term in self.mapping.terms.items() if term.size}
        return before(learnt, self.classifiers)

    def _by_trial(self, term: Any) -> Any:
        """(trials, sets, …), of an array that has each of the map's sets as a trial."""
        if not isinstance(term, np.ndarray):
            return term
        return term.reshape(-1, self.mapping.sets * term.shape[1], *term.shape[2:])


@dataclass(frozen=True)
class Columns(FeatureMap):
    selected: Ints
    """(trials, sets, k): the features that each set keeps."""

    def __call__(self, features: Floats) -> Floats:
        return columns(features, self.selected)

    def among(self, places: Ints | None) -> Ints:
        """The features that stand in these (trials, sets, k) places, or else in all."""
        return self.selected if places is None else np.take_along_axis(self.selected, places, 2)

    def seen_by(self, training: TrainingSets, **changes: Any) -> TrainingSets:
        earlier, numbers = training.sample.columns, self.selected
        if earlier is not None:
            numbers = np.take_along_axis(earlier[:, None], numbers, 2)
        return super().seen_by(training, columns=numbers.reshape(-1, numbers.shape[2]), **changes)


@dataclass(frozen=True)
class Rescaling(FeatureMap):
    """(x − centre) / scale"""

    treats_features_apart = True

    centre: Floats
    scale: Floats

    def __call__(self, features: Floats) -> Floats:
        return each_set((features[:, None] - self.centre[:, :, None]) / self.scale[:, :, None])

    def undone(self, form: Form) -> Form:
        assert isinstance(form, Linear | Quadratic)
        centre, scale, weights = self.centre, self.scale, form.weights / self.scale
        if isinstance(form, Linear):
            offset = form.offset - (weights * centre).sum(axis=2)
            return replace(form, weights=weights, offset=offset)
        quadratic = form.quadratic / scale[..., None] / scale[..., None, :]
        origin = centre + scale * form.origin
        return replace(form, quadratic=quadratic, weights=weights, origin=origin)


@dataclass(frozen=True)
class Projection(FeatureMap):
    """The coordinates of x − centre along some axes."""

    centre: Floats
    axes: Floats
    """(trials, sets, k, d)"""

    def __call__(self, features: Floats) -> Floats:
        # From a point nearby, so that a far origin costs no digits.
        near = self.centre[:, :1]
        trials, sets, k, d = self.axes.shape
        offset = row_sums(self.axes * (near - self.centre)[:, :, None]).reshape(trials, -1)
        points = (features - near) @ self.axes.reshape(trials, -1, d).mT + offset[:, None]
        return each_set(np.ascontiguousarray(points.reshape(trials, -1, sets, k).swapaxes(1, 2)))

    def undone(self, form: Form) -> Form | None:
        if not isinstance(form, Linear):  # a quadratic would take d × d numbers
            return None
        axes = self.axes
        if form.features is not None:
            axes = np.take_along_axis(axes, form.features[..., None], 2)
        along = form.weights.reshape(len(axes), -1, axes.shape[2], 1)
        weights = (along * axes).sum(axis=2)
        offset = form.offset.reshape(weights.shape[:2]) - row_sums(weights * self.centre)
        shift = form.shift if form.shift is None else form.shift.reshape(offset.shape)
        return replace(form, weights=weights, offset=offset, shift=shift, features=None)


@dataclass(frozen=True)
class Binning(FeatureMap):
    """Each combination of the features' levels is a bin. The last feature varies fastest."""

    cuts: tuple[float, ...]

    def __call__(self, features: Floats) -> Ints:
        strides = (len(self.cuts) + 1) ** np.arange(features.shape[-1])[::-1]
        return (np.searchsorted(self.cuts, features) @ strides).astype(np.int32)


def each_set(points: NDArray[Any]) -> NDArray[Any]:
    """(trials · sets, …) from (trials, sets, …)."""
    return points.reshape(len(points) * points.shape[1], *points.shape[2:])


def columns(features: Floats, selected: Ints | None) -> Floats:
    """(trials · sets, points, k): each set's `selected` features; or all, if there is no choice."""
    return features if selected is None else kernels.gather(points_once(features), selected)
