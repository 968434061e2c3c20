"""Bolstered resubstitution (Braga-Neto and Dougherty 2004)."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.science.classifiers.linear import (
    ConstantClassifiers,
    LinearClassifiers,
    OnFeatures,
    narrowed,
)
from simlab.science.core.classifiers import Classifiers, Mistakes
from simlab.science.core.samples import Sample
from simlab.science.estimators import bolstered_kernels as kernels
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.models.gaussian.errors import in_parts, normal_error
from simlab.science.numerics.arrays import Bools, Floats, packed, row_sums
from simlab.science.numerics.streams import Streams
from simlab.science.priors.setting import Setting


class Bolstered(CountingEstimator):
    """Resubstitution with each point spread into a spherical Gaussian."""

    kind: ClassVar[str] = "bolstered"

    draws: Annotated[int, Field(ge=1, le=10**6)] = 100
    """Draws from each point's Gaussian, where the classifier is not linear."""

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        super().check(setting)

    def estimate(self, trained: Trained) -> Floats:
        classifiers, sample = trained.classifiers, trained.sample
        streams = sample.streams.child("bolstered")
        if isinstance(classifiers, ConstantClassifiers):
            return trained.training_mistakes.rate(self.c)
        if isinstance(classifiers, OnFeatures):
            sample = narrowed(sample.whole(), classifiers.selected).sample
            classifiers = classifiers.classifiers
        if isinstance(classifiers, LinearClassifiers):
            errors = _linear_errors(classifiers, sample)
        else:
            errors = self._drawn_errors(classifiers, sample, streams)
        wrong = np.stack([row_sums(errors * ~sample.labels), row_sums(errors * sample.labels)])
        return Mistakes(wrong, sample.class_sizes).rate(self.c)

    def _drawn_errors(self, classifiers: Classifiers, sample: Sample, streams: Streams) -> Floats:
        trials, n, d = sample.features.shape
        widths = kernel_widths(sample.features, sample.labels)
        wrong = np.zeros((trials, n), np.int64)
        for part in in_parts(self.draws, trials * n * d):
            points = streams.split(part).normal(n, d).reshape(trials, len(part), n, d)
            points *= widths[:, None, :, None]
            points += sample.features[:, None]
            predicted = classifiers.predict(points.reshape(trials, -1, d)).reshape(trials, -1, n)
            wrong += (predicted != sample.labels[:, None]).sum(axis=1)
        return wrong / self.draws


def kernel_widths(features: Floats, labels: Bools) -> Floats:
    """(trials, n): half of a point's Gaussian lies within its class's mean neighbour distance."""
    from scipy.special import gammaincinv

    median_radius = math.sqrt(2 * gammaincinv(features.shape[2] / 2, 0.5))
    by_class = kernels.neighbour_distances(packed(features), labels) / median_radius
    return np.where(labels, by_class[:, 1:], by_class[:, :1])


def _linear_errors(classifiers: LinearClassifiers, sample: Sample) -> Floats:
    scores = row_sums(sample.features * classifiers.weights) + classifiers.offset
    lengths = np.sqrt(row_sums(classifiers.weights**2))
    widths = kernel_widths(sample.features, sample.labels)
    return normal_error(scores, widths * lengths, sample.labels)
