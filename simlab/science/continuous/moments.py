"""The sufficient statistics of Gaussian classes."""

from dataclasses import dataclass

import numpy as np

from simlab.science.arrays import Floats, Ints
from simlab.science.continuous.classifiers import narrowed
from simlab.science.samples import TrainingSets


@dataclass(frozen=True)
class Moments:
    """Of each class of each training set. A class without points has zeros."""

    sizes: Floats
    """(2, trials, sets)"""
    means: Floats
    """(2, trials, sets, d)"""
    scatter: Floats
    """(2, trials, sets, d, d): Σ (x − mean)(x − mean)ᵀ"""


def class_moments(training: TrainingSets, selected: Ints | None = None) -> Moments:
    """The moments of every feature, or of each set's `selected`, (trials, sets, k)."""
    shape = (2, *training.shape)
    if selected is not None:
        training = narrowed(training, selected)
    x, labels = training.sample.features, training.sample.labels
    d = x.shape[2]
    weights = np.stack([~labels, labels])[:, :, None] * training.weights.transpose(0, 2, 1) * 1.0
    sizes = weights.sum(axis=-1)
    means = weights @ x / np.maximum(sizes, 1)[..., None]
    centred = x[:, None] - means[..., None, :]
    scatter = (centred * weights[..., None]).swapaxes(-1, -2) @ centred
    return Moments(sizes.reshape(shape), means.reshape(*shape, d), scatter.reshape(*shape, d, d))
