"""Feature-label distributions with two Gaussian classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import Beta
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import Distributions
from simlab.science.models.gaussian.bayes_errors import bayes_errors
from simlab.science.models.gaussian.errors import TEST_POINTS, class_error
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.normals import BlockNormals
from simlab.science.numerics.streams import Streams


@dataclass(frozen=True)
class GaussianDistributions(Distributions):
    """Each array has a row for each trial, or one row that serves all."""

    c: Floats
    """(trials or 1,)"""
    means: tuple[Floats, Floats]
    """Of each class, (trials or 1, d)."""
    covariances: tuple[Floats, Floats]
    """Of each class, (trials or 1, d, d); or a smaller block that repeats along the diagonal."""
    streams: Streams
    """One for each trial. Test points come from children of these."""
    test_points: int = TEST_POINTS
    """Points that test a classifier whose error has no closed form, half from each class."""

    @cached_property
    def classes(self) -> tuple[BlockNormals, ...]:
        return tuple(map(BlockNormals, self.means, self.covariances))

    def sample(self, sampling: Sampling, c: float | Beta, streams: Streams) -> Sample:
        """`c` is the model's own, from which stratified class sizes follow."""
        if sampling.stratified:
            labels = np.tile(np.arange(sampling.n) >= sampling.class_sizes(c)[0], (len(streams), 1))
        else:
            labels = streams.child("labels").uniform(sampling.n) >= self.c[:, None]
        points = streams.child("points").normal(sampling.n, self.means[0].shape[1])
        self.classes[0].colour(points, ~labels)
        self.classes[1].colour(points, labels)
        return Sample(points, labels, streams)

    def class_errors(self, classifiers: Classifiers) -> Floats:
        points = -(-self.test_points // 2)
        errors = [
            class_error(classifiers, label, normals, self.streams.child(f"test {label}"), points)
            for label, normals in enumerate(self.classes)
        ]
        return np.stack(errors)

    def optimal_error(self) -> Floats:
        return bayes_errors(self.c, *self.classes)

    def describe(self) -> dict[str, Any]:
        described = {"c": self.c[0]}
        for label, normals in enumerate(self.classes):
            whole = normals.blocks.shape[1] == normals.means.shape[1]
            described[f"mean{label}"] = normals.means[0]
            described[f"covariance{label}" + ("" if whole else "_block")] = normals.blocks[0]
        return described


def tested_error_note(test_points: int) -> str:
    """What a model of these distributions says in its `approximations`."""
    return (
        f"The true error of a classifier that is neither linear nor quadratic comes from "
        f"{test_points:,} test points, half from each class."
    )
