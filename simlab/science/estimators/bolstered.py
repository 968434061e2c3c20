"""Bolstered resubstitution (Braga-Neto and Dougherty 2004)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.science.classifiers.mapped import columns
from simlab.science.core.classifiers import Form, Linear
from simlab.science.core.confusion import Confusion
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels
from simlab.science.core.setting import Setting
from simlab.science.estimators import bolstered_kernels as kernels
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import Measure
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.numerics.arrays import Floats, Ints, packed, row_sums
from simlab.science.numerics.normals import normal_error


class Bolstered(CountingEstimator):
    """Resubstitution with each point spread into a spherical Gaussian.

    The estimate is the share of those Gaussians that the classifier mislabels, so a point near the
    boundary counts as part of a mistake. It needs continuous features.

    Examples
    --------
    >>> from simlab.kinds import Bolstered
    >>> estimators = [Bolstered(draws=50)]
    """

    kind: ClassVar[str] = "bolstered"

    draws: Annotated[int, Field(ge=1, le=10**6)] = 100
    """The number of draws from each point's Gaussian. A linear classifier needs none."""

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        super().check(setting)

    def takes_gaps_in(self, setting: Setting) -> bool:
        return False

    def serves(self, measure: Measure) -> bool:
        return super().serves(measure) and measure.needs == "labels"

    def estimate_measure(self, trained: Trained, measure: Measure) -> Floats:
        sample = trained.sample
        spread = _Kernels(sample.class_sizes / sample.n, sample, self.draws)
        law = trained.cached(self, lambda: spread.confusion(trained.classifiers))
        return measure.of(law.among(sample.class_sizes).weighted(self.shares))


@dataclass(frozen=True)
class _Kernels(Distributions):
    """A spherical Gaussian about each point, in the features that the classifier sees."""

    c: Floats
    sample: Sample
    draws: int

    def exact(self, form: Form, need: Need) -> Law | None:
        if not isinstance(form, Linear):
            return None
        points, labels = columns(self.sample.features, form.features), self.sample.labels
        scores = row_sums(points * form.weights) + form.offset
        spreads = kernel_widths(points, labels) * np.sqrt(row_sums(form.weights**2))
        errors = normal_error(scores, spreads, labels)
        wrong = np.stack([row_sums(errors * (labels == label)) for label in (0, 1)])
        return Confusion(wrong, self.sample.class_sizes, c=self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        centres, labels = columns(self.sample.features, selected), self.sample.labels
        (trials, n, d), widths = centres.shape, kernel_widths(centres, labels)
        streams = self.sample.streams.child("bolstered")
        for part in in_parts(self.draws, trials * n * d):
            points = streams.split(part).normal(n, d).reshape(trials, len(part), n, d)
            points *= widths[:, None, :, None]
            points += centres[:, None]
            yield TestPoints(points.reshape(trials, -1, d), np.tile(labels, len(part)))


def kernel_widths(features: Floats, labels: Labels) -> Floats:
    """(trials, n): half of a point's Gaussian lies within its class's mean neighbour distance."""
    from scipy.special import gammaincinv

    median_radius = math.sqrt(2 * gammaincinv(features.shape[2] / 2, 0.5))
    numbers = labels.view(np.uint8)
    by_class = kernels.neighbour_distances(packed(features), numbers) / median_radius
    return np.take_along_axis(by_class, numbers, axis=1)
