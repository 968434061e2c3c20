"""The error of any classifier on normal classes."""

import numpy as np
from scipy.special import ndtr

from simlab.science.arrays import BATCH_BYTES, Floats
from simlab.science.classifiers import Classifiers
from simlab.science.continuous.classifiers import LinearClassifiers, OnFeatures, packed
from simlab.science.continuous.normals import Normals
from simlab.science.streams import Streams

# Test points are drawn this many numbers at a time, which is about what one training sample holds.
_NUMBERS_AT_ONCE = BATCH_BYTES // 512


def class_error(
    classifiers: Classifiers, label: int, normals: Normals, streams: Streams, points: int
) -> Floats:
    """(trials,): the chance that a point of `normals` is not given `label`.

    Where there is no closed form, it is the share among `points` draws from `streams`.
    """
    match classifiers:
        case OnFeatures(inner, selected):
            return class_error(inner, label, normals.marginal(selected[:, 0]), streams, points)
        case LinearClassifiers(weights, offset):
            mean = row_sums(weights[:, 0] * normals.means) + offset[:, 0]
            spread = np.sqrt(row_sums(normals.loadings(weights[:, 0]) ** 2))
            return normal_error(mean, spread, label)
    return _tested_error(classifiers, label, normals, streams, points)


def normal_error(mean: Floats, spread: Floats, label: int | Floats) -> Floats:
    """The chance that a normal score falls on the wrong side of 0 for `label`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = np.where(spread > 0, mean / spread, np.where(mean > 0, np.inf, -np.inf))
    return ndtr(standard * (1 - 2 * label))


def row_sums(values: Floats) -> Floats:
    """Sums along the last axis, in an order that the other axes do not affect."""
    return packed(values).sum(axis=-1)


def _tested_error(
    classifiers: Classifiers, label: int, normals: Normals, streams: Streams, points: int
) -> Floats:
    at_once = max(16, _NUMBERS_AT_ONCE // normals.means.shape[1])
    wrong = np.zeros(len(streams), np.int64)
    for start in range(0, points, at_once):
        drawn = normals.draw(streams.split(range(start, start + 1)), min(at_once, points - start))
        wrong += (classifiers.predict(drawn)[..., 0] != label).sum(axis=1)
    return wrong / points
