"""Models that are written as a way to draw points together with their labels."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.one_sample import checked_labels
from simlab.science.adapters.own_models import (
    OwnDistributions,
    OwnModel,
    Population,
    checked_draw,
    first_population,
    population_of,
    populations_of,
    tried,
)
from simlab.science.classifiers.mapped import columns
from simlab.science.core.fields import ClassCount, Shares
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels, Sampling, Space, label_type
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams

_MOST_ROUNDS = 10_000


class JointModel(OwnModel):
    """The base class of a model that draws points with their classes. Define `labelled_points`.

    Use it where the class follows from continuous features. Such a model does not state its class
    probabilities, so stratified sampling needs `n0`, `fraction0` or `sizes`. It may define
    `population`, as a `SimpleModel` may.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import JointModel
    >>> class Ring(JointModel):
    ...     radius: float = 1.2
    ...     def labelled_points(self, count, rng):
    ...         X = rng.normal(size=(count, 2))
    ...         return X, np.hypot(*X.T) + rng.normal(0, 0.3, count) > self.radius
    >>> Ring(radius=1.5).space
    Space(discrete=False, size=2)
    """

    __public__ = ("labelled_points",)
    _drawing_method = "labelled_points"
    _arguments_of_drawing = 2

    test_points: Annotated[int, Field(ge=2, le=limits.SAMPLE_SIZE)] = 10_000
    """The number of fresh points that measure each true error."""
    classes: ClassCount = 2
    """The number of classes."""

    @abstractmethod
    def labelled_points(self, count: int, rng: np.random.Generator) -> tuple[ArrayLike, ArrayLike]:
        """Draw independent points from the whole population.

        Parameters
        ----------
        count : int
            The number of points.
        rng : numpy.random.Generator
            The source of all randomness.

        Returns
        -------
        X : array_like of shape (count, features)
            The points.
        y : array_like of shape (count,)
            Their classes, as integers from 0 or as booleans.
        """

    @cached_property
    def space(self) -> Space:
        population = first_population(self)
        with tried("labelled_points"):
            X, _ = self.labelled_points(3, np.random.default_rng(0), *population)
        if len(shape := np.shape(X)) != 2 or shape[0] != 3 or not shape[1]:
            raise InputError(f"X must have the shape (count, features); for 3 it has {shape}")
        return Space(discrete=False, size=shape[1])

    @cached_property
    def class_probability(self) -> Shares:
        """From a pilot sample, for stratified sizes and for rules that are told c."""
        rng, counts = np.random.default_rng(0), [*map(len, in_parts(10_000, self.space.size))]
        if first_population(self):  # the mean over many
            counts = [50] * 200
        with tried("labelled_points"):
            each = (_labelled(self, count, rng, population_of(self, rng)) for count in counts)
            labels = np.concatenate([y for _, y in each])
        shares = tuple(float(np.mean(labels == label)) for label in range(self.classes))
        return shares[0] if self.classes == 2 else shares

    def check(self, sampling: Sampling) -> None:
        if sampling.stratified and (sampling.n0, sampling.fraction0, sampling.sizes) == (None,) * 3:
            raise InputError(
                "does not state its c, so `stratified` needs `n0` or `fraction0`, or `sizes`"
            )

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        populations = populations_of(self, distribution_streams)
        truth = _JointlyTested(populations, sample_streams.child("test"), sampling.n, self)
        each = (
            self._sample(sampling, *own) for own in truth.sources(sample_streams.child("points"))
        )
        features, labels = map(np.stack, zip(*each, strict=True))
        return truth, Sample(features, labels, sample_streams, self.classes)

    @property
    def points_tested(self) -> int:
        return self.test_points

    def _rows_for_drift(
        self, count: int, rng: np.random.Generator, population: Population
    ) -> Floats:
        X, y = _labelled(self, count, rng, population)
        return np.column_stack([y, *(X * (y == label)[:, None] for label in range(self.classes))])

    def _sample(
        self, sampling: Sampling, rng: np.random.Generator, population: Population
    ) -> tuple[Floats, Labels]:
        """A stratified one has the first points of each class that come."""
        if sampling.n and not sampling.stratified:  # users' code may refuse to draw no points
            return _labelled(self, sampling.n, rng, population)
        sizes = sampling.class_sizes(self.class_probability)
        kept = [np.empty((0, self.space.size)) for _ in sizes]
        for _ in range(_MOST_ROUNDS):
            if tuple(map(len, kept)) == sizes:
                return np.vstack(kept), np.repeat(range(self.classes), sizes).astype(
                    label_type(self.classes)
                )
            X, y = _labelled(self, 2 * sampling.n, rng, population)
            kept = [
                np.vstack([kept[label], X[y == label]])[:size] for label, size in enumerate(sizes)
            ]
        raise ValueError(f"`{self.kind}` draws one class too rarely to fill a stratified sample")


def _labelled(
    model: JointModel, count: int, rng: np.random.Generator, population: Population
) -> tuple[Floats, Labels]:
    X, y = model.labelled_points(count, rng, *population)
    points = checked_draw(model, X, count)
    return points, checked_labels(y, count, f"the labels of `{model.kind}`", model.classes)


@dataclass(frozen=True)
class _JointlyTested(OwnDistributions):
    model: JointModel

    @cached_property
    def c(self) -> Floats:  # type: ignore[override]
        """The share among the test points, so that a true error is their plain error rate."""
        labels = np.hstack([part.labels for part in self.test_points(None)])
        return np.stack([(labels == y).mean(axis=1) for y in range(self.model.classes)])

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        sources = self.sources(self.streams)
        for start in range(0, self.model.test_points, self.at_once):
            count = min(self.at_once, self.model.test_points - start)
            each = (_labelled(self.model, count, *source) for source in sources)
            points, labels = map(np.stack, zip(*each, strict=True))
            yield TestPoints(columns(points, selected), labels)
