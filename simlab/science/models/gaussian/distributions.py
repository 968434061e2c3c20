"""Feature-label distributions with Gaussian classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from simlab.science.core.classifiers import Form
from simlab.science.core.fields import RandomShares
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import draw_labels
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.models.gaussian.bayes_errors import bayes_errors
from simlab.science.models.gaussian.errors import exact_law
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.normals import BlockNormals, Normals, marginals
from simlab.science.numerics.streams import Streams


@dataclass(frozen=True)
class NormalClasses(Distributions):
    """Each array has a row for each trial, or one row that serves all."""

    c: Floats
    classes: Sequence[Normals]
    streams: Streams
    """One for each trial. Test points come from children of these."""
    point_count: int
    """Points that test a classifier whose law has no closed form, equally many a class."""
    salt: str = "test"

    def exact(self, form: Form, need: Need) -> Law | None:
        return exact_law(form, need, marginals(self.classes, form.features), self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        count = -(-self.point_count // len(self.classes))
        for label, normals in enumerate(marginals(self.classes, selected)):
            streams = self.streams.child(f"{self.salt} {label}")
            for part in in_parts(count, len(streams) * normals.means.shape[1]):
                yield TestPoints(normals.draw(streams, part), label)


@dataclass(frozen=True)
class GaussianDistributions(NormalClasses):
    """The normal classes of a model, which can be sampled and have a Bayes error."""

    classes: Sequence[BlockNormals]

    def sample(self, sampling: Sampling, c: RandomShares, streams: Streams) -> Sample:
        """`c` is the model's own, from which stratified class sizes follow."""
        labels = draw_labels(sampling, c, self.c, streams)
        points = streams.child("points").normal(sampling.n, self.classes[0].means.shape[1])
        for label, normals in enumerate(self.classes):
            normals.colour(points, labels == label)
        return Sample(points, labels, streams, len(self.classes))

    def optimal_error(self) -> Floats:
        return bayes_errors(self.c, *self.classes)

    def describe(self) -> dict[str, Any]:
        described = super().describe()
        for label, normals in enumerate(self.classes):
            described[f"mean{label}"] = normals.means[0]
            described |= normals.describe_covariance(f"covariance{label}")
        return described
