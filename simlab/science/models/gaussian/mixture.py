"""Classes that are weighted lists of Gaussians."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import (
    FeatureCount,
    KnownClassProbability,
    Shares,
    expecting,
    per_item,
)
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, class_shares
from simlab.science.models.base import draw_labels
from simlab.science.models.class_blocks import shares_for
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.models.gaussian.base import NormalModel
from simlab.science.models.gaussian.covariances import (
    Covariance,
    Vector,
    informative_vector,
    normals_with,
)
from simlab.science.models.gaussian.distributions import exact_law, normal_replicates
from simlab.science.models.risks import KnownRisks, bayes_rule
from simlab.science.models.subjects import OneClassEach
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.normals import BlockNormals, marginals, standard_points
from simlab.science.numerics.streams import Streams


class Span(SpecBlock):
    """Consecutive features."""

    first: FeatureCount
    """The number of the first, counted from 1."""
    last: FeatureCount
    """The number of the last, which is included."""


Shifts = Annotated[
    Annotated[tuple[FeatureCount, ...], Field(min_length=1)] | Span | None,
    expecting("a list of features, counted from 1, or a span such as {first: 11, last: 20}"),
]


class Component(SpecBlock):
    """One Gaussian of a class."""

    mean: Vector = 0.0
    """Its mean: a list, or one number for every informative feature."""
    shifts: Shifts = None
    """The features that have the `mean`, in place of the informative ones, as [3, 7] or {first: 11,
    last: 20}. They are counted from 1, and the others have the mean 0.
    """
    covariance: Covariance | None = None
    """Its covariance. By default, it is the model's."""
    weight: Annotated[float, Field(ge=1e-12, le=1e12)] = 1.0
    """The weights of a class are scaled to sum to 1."""

    def means(self, features: int, informative: int | None) -> Floats:
        """(1, features)"""
        if (given := self.shifts) is None:
            return informative_vector(self.mean, features, informative, "mean")
        numbers = range(given.first, given.last + 1) if isinstance(given, Span) else given
        if not numbers or len(set(numbers)) < len(numbers):
            fault = "names a feature twice" if numbers else "has its `last` before its `first`"
            raise InputError(fault, ("shifts",))
        if max(numbers) > features:
            raise InputError(f"names feature {max(numbers):,} of {features:,}", ("shifts",))
        means = np.zeros((1, features))
        means[0, np.subtract(numbers, 1)] = per_item(self.mean, len(numbers), "features", "mean")
        return means


class Mixture(NormalModel):
    """Classes that are each a mixture of Gaussians.

    Examples
    --------
    Class 1 lies on both sides of class 0:

    >>> from simlab.kinds import Mixture
    >>> model = Mixture(features=2, classes=[[{"mean": 0}], [{"mean": 2}, {"mean": -2}]])
    """

    kind: ClassVar[str] = "mixture"

    classes: tuple[Annotated[tuple[Component, ...], Field(min_length=1, max_length=1000)], ...]
    """A list of Gaussians for each class, as [[{mean: 0}], [{mean: 1}, {mean: -1}]]. Each may have
    a `mean`, a `covariance` and a `weight`, and name the features that it `shifts`, counted from 1,
    as [3, 7] or {first: 11, last: 20}.
    """
    c: KnownClassProbability = 0.5
    """The probability of class 0, or a list with that of each class. By default, the classes are
    equally likely.
    """

    @model_validator(mode="after")
    def _check_classes(self) -> Self:
        if not 2 <= len(self.classes) <= limits.CLASSES:
            message = f"needs from 2 to {limits.CLASSES} lists of components, one for each class"
            raise InputError(message, ("classes",))
        shares_for(self.c, len(self.classes))
        _components(self)
        return self

    @property
    def class_probability(self) -> Shares:
        return shares_for(self.c, len(self.classes))

    @property
    def knows_risks(self) -> bool:
        return True

    def in_subjects(self, size: int, icc: float) -> OneClassEach:
        return OneClassEach(base=self, size=size, icc=icc)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        c, streams = class_shares(self.class_probability), sample_streams
        truth = _Mixtures(c, *_components(self), streams, self.test_points)
        labels = draw_labels(sampling, self.class_probability, c, streams)
        points = streams.child("points").normal(sampling.n, self.features)
        picks = streams.child("components").uniform(sampling.n)
        truth.colour(points, labels.astype(int), picks, truth.components)
        return truth, Sample(points, labels, streams, len(self.classes))


@lru_cache(maxsize=16)
def _components(model: Mixture) -> tuple[list[BlockNormals], Floats]:
    """The normals of all the classes in turn, and each one's share of its class."""
    components: list[BlockNormals] = []
    mixing = np.zeros((len(model.classes), sum(map(len, model.classes))))
    informative_vector(0, model.features, model.informative, "informative")
    shared = normals_with(model.covariance, np.zeros((1, model.features)), "covariance")
    for label, listed in enumerate(model.classes):
        for place, each in enumerate(listed):
            mixing[label, len(components)] = each.weight
            try:
                means = each.means(model.features, model.informative)
                own = each.covariance and normals_with(each.covariance, means, "covariance")
            except InputError as error:
                raise error.under("classes", label, place) from None
            components.append(own or replace(shared, means=means))
    return components, mixing / mixing.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Mixtures(KnownRisks):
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
        for label in range(len(self.mixing)):
            streams = self.streams.child(f"test {label}")
            for part in in_parts(-(-self.point_count // len(self.mixing)), trials * d):
                points = standard_points(streams, part, d)
                picks = streams.child("components").split(part).uniform().reshape(trials, -1)
                self.colour(points, label, picks, seen)
                yield TestPoints(points, label)

    def risks(self, features: Floats) -> Floats:
        return bayes_rule(features, self.components, self.mixing[..., None] * self.c[:, None])

    def colour(
        self, points: Floats, labels: Ints | int, picks: Floats, components: Sequence[BlockNormals]
    ) -> None:
        """Give each standard normal point the law of the component that its uniform pick names."""
        chosen = self._chosen(labels, picks)
        for place, normals in enumerate(components):
            normals.colour(points, chosen == place)

    def replicates(self, subjects: Sample, size: int, icc: float) -> Floats:
        picks = subjects.streams.child("components").uniform(subjects.n)
        chosen = self._chosen(subjects.labels.astype(int), picks)
        return normal_replicates(self.components, chosen, subjects, size, icc)

    def _chosen(self, labels: Ints | int, picks: Floats) -> Ints:
        """The components of class y divide the numbers from y to y + 1 among them."""
        return np.searchsorted(self.mixing.sum(axis=0).cumsum()[:-1], labels + picks)

    def describe(self) -> dict[str, Any]:
        means = np.concatenate([each.means for each in self.components])
        return super().describe() | {"means": means, "shares_of_each_class": self.mixing}
