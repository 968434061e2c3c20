"""Linear discriminants whose covariance is diagonal (Dudoit, Fridlyand and Speed 2002)."""

import numpy as np

from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats, Ints, packed, row_sums
from simlab.science.numerics.spreads_kernels import class_moments
from simlab.science.rules.discriminants.fitting import Planes, Priors, planes
from simlab.science.rules.discriminants.fitting_kernels import BLUR


def fit_diagonal(training: TrainingSets, priors: Priors) -> Planes:
    sample = training.sample
    labels = sample.labels.view(np.uint8)
    sizes, weights, offsets = log_ratios(sample.features, labels, training.weights, sample.classes)
    return planes(
        np.moveaxis(weights, 2, 0), np.moveaxis(offsets, 2, 0), priors, np.moveaxis(sizes, 2, 0)
    )


def log_ratios(
    features: Floats, labels: Ints, weights: Ints, classes: int
) -> tuple[Floats, Floats, Floats]:
    """Class sizes, and the log density of each later class less that of class 0, as a hyperplane.

    Each has the axes trials, sets and classes. A feature without spread is left out.
    """
    sizes, means, squares = class_moments(packed(features), labels, weights, classes)
    freedom = (sizes.sum(axis=2) - np.count_nonzero(sizes, axis=2))[..., None]
    precisions = np.divide(freedom, squares, out=np.zeros_like(squares), where=squares > 0)
    first, later = means[:, :, :1], means[:, :, 1:]
    gaps = later - first
    slopes = gaps * (abs(gaps) > BLUR * abs(later)) * precisions[:, :, None]
    midway = slopes * (first + later) / 2
    # Less a hair, so that a tie that rounding has blurred goes to class 0.
    return sizes, slopes, -row_sums(midway + BLUR * abs(midway))
