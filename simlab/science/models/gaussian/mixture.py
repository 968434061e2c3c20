"""Classes that are weighted lists of Gaussians."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.errors import InputError
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import Probability
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import CLASSES, Sampling
from simlab.science.models.base import draw_labels
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.models.gaussian.base import NormalModel
from simlab.science.models.gaussian.covariances import (
    Covariance,
    Vector,
    informative_vector,
    normals_with,
)
from simlab.science.models.gaussian.errors import exact_law
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.normals import BlockNormals, marginals, standard_points
from simlab.science.numerics.streams import Streams


class Component(SpecBlock):
    """One Gaussian of a class."""

    mean: Vector = 0.0
    """A list, or one number for every informative feature."""
    covariance: Covariance | None = None
    """In place of the model's."""
    weight: Annotated[float, Field(ge=1e-12, le=1e12)] = 1.0
    """The weights of a class are scaled to sum to 1."""


class Mixture(NormalModel):
    """Each class is a weighted list of Gaussians."""

    kind: ClassVar[str] = "mixture"

    classes: tuple[Annotated[tuple[Component, ...], Field(min_length=1, max_length=1000)], ...]
    """A list of components for each class, as [[{mean: 0}], [{mean: 1}, {mean: -1}]]."""
    c: Probability = 0.5
    """P(class 0)."""

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if len(self.classes) != len(CLASSES):
            message = f"needs {len(CLASSES)} lists of components, one for each class"
            raise InputError(message, ("classes",))
        _components(self)
        return self

    @property
    def class_probability(self) -> float:
        return self.c

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        c, streams = np.array([self.c], float), sample_streams
        truth = _Mixtures(c, *_components(self), streams, self.test_points)
        labels = draw_labels(sampling, self.c, c, streams)
        points = streams.child("points").normal(sampling.n, self.features)
        picks = streams.child("components").uniform(sampling.n)
        truth.colour(points, labels.astype(int), picks, truth.components)
        return truth, Sample(points, labels, streams)


@lru_cache(maxsize=16)
def _components(model: Mixture) -> tuple[list[BlockNormals], Floats]:
    """The normals of all the classes in turn, and each one's share of its class."""
    components: list[BlockNormals] = []
    mixing = np.zeros((len(CLASSES), sum(map(len, model.classes))))
    informative_vector(0, model.features, model.informative, "informative")
    shared = normals_with(model.covariance, np.zeros((1, model.features)), "covariance")
    for label, listed in enumerate(model.classes):
        for place, each in enumerate(listed):
            mixing[label, len(components)] = each.weight
            try:
                means = informative_vector(each.mean, model.features, model.informative, "mean")
                own = each.covariance and normals_with(each.covariance, means, "covariance")
            except InputError as error:
                raise error.under("classes", label, place) from None
            components.append(own or replace(shared, means=means))
    return components, mixing / mixing.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Mixtures(Distributions):
    c: Floats
    components: Sequence[BlockNormals]
    mixing: Floats
    """(classes, components)"""
    streams: Streams
    point_count: int

    def exact(self, form: Form, need: Need) -> Law | None:
        return exact_law(form, need, marginals(self.components, form.features), self.c, self.mixing)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        seen, trials = marginals(self.components, selected), len(self.streams)
        d = seen[0].means.shape[1]
        for label in CLASSES:
            streams = self.streams.child(f"test {label}")
            for part in in_parts(-(-self.point_count // len(CLASSES)), trials * d):
                points = standard_points(streams, part, d)
                picks = streams.child("components").split(part).uniform().reshape(trials, -1)
                self.colour(points, label, picks, seen)
                yield TestPoints(points, label)

    def colour(
        self, points: Floats, labels: Ints | int, picks: Floats, components: Sequence[BlockNormals]
    ) -> None:
        """Give each standard normal point the law of the component that its uniform pick names."""
        # The components of class y divide the numbers from y to y + 1 among them.
        ends = self.mixing.sum(axis=0).cumsum()
        chosen = np.searchsorted(ends[:-1], labels + picks)
        for place, normals in enumerate(components):
            normals.colour(points, chosen == place)

    def describe(self) -> dict[str, Any]:
        means = np.concatenate([each.means for each in self.components])
        return {"c": self.c[0], "means": means, "shares_of_each_class": self.mixing}
