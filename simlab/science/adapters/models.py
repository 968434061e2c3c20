"""Models that are written as a way to draw points of each class."""

from __future__ import annotations  # so that `help` shows the types by their short names

import traceback
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.one_sample import checked_points
from simlab.science.classifiers.mapped import columns
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import ClassCount, KnownClassProbability, Shares, class_count
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space, class_shares
from simlab.science.models.base import Model, draw_labels
from simlab.science.models.class_blocks import shares_for
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams

# Test points are drawn this many samples' worth at a time, which bounds a batch's memory.
SAMPLES_AT_ONCE = 32


class SimpleModel(Model):
    """The base class of a model that draws continuous features class by class. Define `points`.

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

    def __hash__(self) -> int:
        return hash(self.kind)  # a user's fields may be lists

    @cached_property
    def space(self) -> Space:
        with tried("points"):
            shape = np.shape(self.points(0, 3, np.random.default_rng(0)))
        if len(shape) != 2 or shape[0] != 3 or not shape[1]:
            raise InputError(f"`points` must return (count, features); for 3 it returned {shape}")
        return Space(discrete=False, size=shape[1])

    @property
    def class_probability(self) -> Shares:
        return shares_for(self.c, self.classes)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        n, trials = sampling.n, len(sample_streams)
        c, classes = class_shares(self.class_probability), class_count(self.class_probability)
        labels = draw_labels(sampling, self.class_probability, c, sample_streams)
        features, streams = np.empty((trials, n, self.space.size)), sample_streams.child("points")
        for trial in range(trials):
            rng = streams.generator(trial)
            for label in range(classes):
                if count := int((own := labels[trial] == label).sum()):
                    features[trial, own] = _drawn(self, label, count, rng)
        at_once = SAMPLES_AT_ONCE * max(n, 4)
        truth = _Tested(self, c, sample_streams.child("test"), at_once)
        return truth, Sample(features, labels, sample_streams, classes)

    @property
    def points_tested(self) -> int:
        return self.test_points

    def approximation(self, form: type[Form], need: Need) -> str:
        return f"True errors are measured on {self.test_points:,} test points a trial."


@contextmanager
def tried(method: str) -> Iterator[None]:
    """A first call of the user's code, whose fault is one of the spec."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = [frame for frame in frames if frame.name == method][:1]
        at = "".join(f" in {frame.filename}, line {frame.lineno}" for frame in where)
        raise InputError(f"`{method}` raised {error!r}{at}") from None


def _drawn(model: SimpleModel, label: int, count: int, rng: np.random.Generator) -> Floats:
    source = f"the points of `{model.kind}`"
    points = checked_points(model.points(label, count, rng), model.space, source)
    if len(points) != count:
        raise ValueError(f"{source} must number {count}, not {len(points)}")
    return points


@dataclass(frozen=True)
class _Tested(Distributions):
    model: SimpleModel
    c: Floats
    streams: Streams
    at_once: int

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        classes = len(self.c)
        total = -(-self.model.test_points // classes)
        rngs = [self.streams.generator(trial) for trial in range(len(self.streams))]
        for label in range(classes):
            for start in range(0, total, self.at_once):
                count = min(self.at_once, total - start)
                points = np.stack([_drawn(self.model, label, count, rng) for rng in rngs])
                yield TestPoints(columns(points, selected), label)
