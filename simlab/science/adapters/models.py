"""Models that are written as a way to draw points of each class."""

from __future__ import annotations  # so that `help` shows the types by their short names

import inspect
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.own_models import (
    OwnDistributions,
    OwnModel,
    Population,
    checked_draw,
    first_population,
    populations_of,
    tried,
)
from simlab.science.classifiers.mapped import columns
from simlab.science.core.fields import ClassCount, KnownClassProbability, Shares, class_count
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space, class_shares
from simlab.science.models.base import Model, draw_labels
from simlab.science.models.class_blocks import shares_for
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.models.subjects import OneClassEach
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams


class SimpleModel(OwnModel):
    """The base class of a model that draws continuous features class by class. Define `points`.

    To give each trial a population of its own, define `population(self, rng)` too. It is called
    once a trial, and `points` gets what it returned as a last argument.

    To serve as the base of `clustered`, define `subject_points(self, label, size, icc, rng)`. It
    returns the points of one subject, each of which has the law that `points` draws from.

    Examples
    --------
    >>> from simlab.extending import SimpleModel
    >>> class HeavyTails(SimpleModel):
    ...     freedom: float = 3
    ...     def points(self, label, count, rng):
    ...         return label + rng.standard_t(self.freedom, size=(count, 2))
    >>> HeavyTails(freedom=5, c=0.7).space
    Space(discrete=False, size=2)
    """

    __public__ = ("points",)
    _drawing_method = "points"
    _arguments_of_drawing = 3

    c: KnownClassProbability = 0.5
    """The probability of class 0, or a list with that of each class. By default, the classes are
    equally likely.
    """
    test_points: Annotated[int, Field(ge=2, le=limits.SAMPLE_SIZE)] = 10_000
    """The number of fresh points that measure each true error. Each class has equally many."""
    classes: ClassCount | None = None
    """The number of classes. By default, it follows from `c`."""

    @abstractmethod
    def points(self, label: int, count: int, rng: np.random.Generator) -> ArrayLike:
        """Draw independent points of one class.

        Parameters
        ----------
        label : int
            The class, counted from 0.
        count : int
            The number of points.
        rng : numpy.random.Generator
            The source of all randomness.

        Returns
        -------
        array_like of shape (count, features)
            The points.
        """

    @cached_property
    def space(self) -> Space:
        population = first_population(self)
        with tried("points"):
            shape = np.shape(self.points(0, 3, np.random.default_rng(0), *population))
        if len(shape) != 2 or shape[0] != 3 or not shape[1]:
            raise InputError(f"`points` must return (count, features); for 3 it returned {shape}")
        return Space(discrete=False, size=shape[1])

    @property
    def class_probability(self) -> Shares:
        return shares_for(self.c, self.classes)

    def in_subjects(self, size: int, icc: float) -> Model:
        if not inspect.ismethod(getattr(self, "subject_points", None)):
            return super().in_subjects(size, icc)
        return OneClassEach(base=self, size=size, icc=icc)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        c, populations = (
            class_shares(self.class_probability),
            populations_of(self, distribution_streams),
        )
        truth = _Tested(populations, sample_streams.child("test"), sampling.n, self, c)
        labels = draw_labels(sampling, self.class_probability, c, sample_streams)
        features = np.empty((*labels.shape, self.space.size))
        for trial, source in enumerate(truth.sources(sample_streams.child("points"))):
            for label in range(len(c)):
                if count := int((own := labels[trial] == label).sum()):
                    features[trial, own] = _drawn(self, label, count, *source)
        return truth, Sample(features, labels, sample_streams, len(c))

    @property
    def points_tested(self) -> int:
        return self.test_points

    def _rows_for_drift(
        self, count: int, rng: np.random.Generator, population: Population
    ) -> Floats:
        labels = range(class_count(self.class_probability))
        return np.hstack([_drawn(self, label, count, rng, population) for label in labels])


def _drawn(
    model: SimpleModel, label: int, count: int, rng: np.random.Generator, population: Population
) -> Floats:
    return checked_draw(model, model.points(label, count, rng, *population), count)


@dataclass(frozen=True)
class _Tested(OwnDistributions):
    model: SimpleModel
    c: Floats

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        total, sources = -(-self.model.test_points // len(self.c)), self.sources(self.streams)
        for label in range(len(self.c)):
            for start in range(0, total, self.at_once):
                count = min(self.at_once, total - start)
                points = np.stack([_drawn(self.model, label, count, *each) for each in sources])
                yield TestPoints(columns(points, selected), label)

    def replicates(self, subjects: Sample, size: int, icc: float) -> Floats:
        model: Any = self.model
        points = np.empty((*subjects.labels.shape, size, model.space.size))
        for trial, (rng, own) in enumerate(self.sources(subjects.streams.child("replicates"))):
            for subject, label in enumerate(subjects.labels[trial].astype(int).tolist()):
                drawn = model.subject_points(label, size, icc, rng, *own)
                points[trial, subject] = checked_draw(model, drawn, size)
        return points.reshape(len(points), -1, model.space.size)
