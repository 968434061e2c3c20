"""Another model's points, with gaps."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from simlab.errors import InputError, within
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import RandomShares
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.base import Model
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams


class Incomplete(Model):
    """Another model, each of whose values is missing with the same chance, in test points too.

    Examples
    --------
    >>> from simlab.kinds import Gaussian, Incomplete
    >>> model = Incomplete(base=Gaussian(features=5, mean1=0.7), share=0.25)
    """

    kind: ClassVar[str] = "incomplete"

    base: SerializeAsAny[Model]
    """The model of the complete points. Its features must be continuous."""
    share: Annotated[float, Field(ge=0, lt=1)]
    """The probability that a value is a gap."""

    @field_validator("base", mode="before")
    @classmethod
    def _parse_base(cls, given: Any, info: ValidationInfo) -> Model:
        return Model.parse(given, folder=(info.context or {}).get("folder"))

    @property
    def space(self) -> Space:
        return self.base.space

    @property
    def class_probability(self) -> RandomShares:
        return self.base.class_probability

    @property
    def declared_levels(self) -> tuple[int, ...]:
        return self.base.declared_levels

    @property
    def may_have_gaps(self) -> bool:
        return True

    @property
    def points_tested(self) -> int:
        return self.base.points_tested

    def check(self, sampling: Sampling) -> None:
        with within("base"):
            self.base.check(sampling)
            if self.space.discrete:
                raise InputError("needs continuous features, since a bin cannot have a gap")

    def approximation(self, form: type[Form], need: Need) -> str:
        return f"True values come from {self.points_tested:,} test points, which have gaps too."

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        truth, sample = self.base.draw(sampling, distribution_streams, sample_streams)
        streams = sample_streams.child(f"gaps {len([*self.with_parts()])}")  # so that they can nest
        points = _with_gaps(sample.features, self.share, streams.child("sample"), 0)
        tested = _WithGaps(truth.c, truth, self.share, streams.child("test"))
        return tested, sample.but(features=points)


@dataclass(frozen=True)
class _WithGaps(Distributions):
    c: Floats
    complete: Distributions
    share: float
    streams: Streams

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        first = 0
        for part in self.complete.test_points(selected):
            yield part._replace(features=_with_gaps(part.features, self.share, self.streams, first))
            first += part.features.shape[1]

    def describe(self) -> dict[str, Any]:
        return self.complete.describe()


def _with_gaps(features: Floats, share: float, streams: Streams, first: int) -> Floats:
    """Each point has its own stream, so that its gaps do not depend on the part that it is in."""
    _, count, d = features.shape
    draws = streams.split(range(first, first + count)).uniform(d).reshape(len(streams), count, d)
    return np.where(draws < share, np.nan, features)
