"""What the models that users write share: a population that each trial may draw once."""

import inspect
import traceback
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simlab.errors import InputError
from simlab.science.adapters.one_sample import checked_points
from simlab.science.core.classifiers import Form
from simlab.science.core.responses import Need
from simlab.science.models.base import Model
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams

Population = tuple[Any, ...]
"""The last arguments of the method that draws: what `population` returned, or none."""


class OwnModel(Model):
    """It has no method `population` itself, since a subclass may have a field of that name."""

    _drawing_method: ClassVar[str]
    _arguments_of_drawing: ClassVar[int]

    def __hash__(self) -> int:
        return hash(self.kind)  # a user's fields may be lists

    def approximation(self, form: type[Form], need: Need) -> str:
        return f"True errors are measured on {self.points_tested:,} test points a trial."

    @abstractmethod
    def _rows_for_drift(
        self, count: int, rng: np.random.Generator, population: Population
    ) -> Floats:
        """(count, any): independent rows, whose law changes if the population does."""


def checked_draw(model: OwnModel, given: ArrayLike, count: int) -> Floats:
    points = checked_points(given, model.space, source := f"the points of `{model.kind}`")
    if len(points) != count:
        raise ValueError(f"{source} must number {count}, not {len(points)}")
    return points


def population_of(model: OwnModel, rng: np.random.Generator) -> Population:
    own = getattr(model, "population", None)
    parameters = inspect.signature(getattr(model, model._drawing_method)).parameters
    takes_it = len(parameters) > model._arguments_of_drawing
    return (own(rng),) if inspect.ismethod(own) and takes_it else ()


def populations_of(model: OwnModel, distribution_streams: Streams) -> list[Population]:
    if not hasattr(model, "population"):
        return [()] * len(distribution_streams)
    streams = distribution_streams.child("population")
    return [population_of(model, streams.generator(trial)) for trial in range(len(streams))]


def first_population(model: OwnModel) -> Population:
    with tried("population"):
        return population_of(model, np.random.default_rng(1))


@dataclass(frozen=True)
class OwnDistributions(Distributions):
    populations: list[Population]
    streams: Streams
    n: int

    @property
    def at_once(self) -> int:
        """Test points are drawn 32 samples' worth at a time, which bounds a batch's memory."""
        return 32 * max(self.n, 4)

    def sources(self, streams: Streams) -> list[tuple[np.random.Generator, Population]]:
        return [(streams.generator(trial), own) for trial, own in enumerate(self.populations)]

    def describe(self) -> dict[str, Any]:
        own = self.populations[0]
        return super().describe() | ({"population": own[0]} if own else {})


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
