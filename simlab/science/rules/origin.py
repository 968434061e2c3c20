"""A score that is written about 0 loses its digits on features that lie far from 0."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simlab.science.classifiers.mapped import Mapped, Rescaling
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.numerics.spreads_kernels import far_origins


def fit_near_origin(
    training: TrainingSets, fit: Callable[[TrainingSets], Classifiers]
) -> Classifiers:
    """For a `fit` that a shift of the features does not affect."""
    near, origin = near_origin(training.sample)
    if near is training.sample:
        return fit(training)
    return Mapped(fit(replace(training, sample=near)), Rescaling(origin, np.ones(origin.shape)))


def near_origin(sample: Sample) -> tuple[Sample, Floats]:
    """The sample with its far features moved, and what was taken from them, (trials, 1, d)."""
    origin = far_origins(packed(sample.features))
    if not origin.any():
        return sample, origin
    return sample.but(features=sample.features - origin), origin
