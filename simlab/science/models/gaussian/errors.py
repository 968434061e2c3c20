"""The error of any classifier on normal classes."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from simlab.science.classifiers.linear import (
    ConstantClassifiers,
    LinearClassifiers,
    OnFeatures,
    QuadraticClassifiers,
)
from simlab.science.core.classifiers import Classifiers
from simlab.science.numerics import normals_kernels, quadratic_kernels
from simlab.science.numerics.arrays import BATCH_BYTES, Bools, Floats, packed, row_sums
from simlab.science.numerics.normals import Normals
from simlab.science.numerics.streams import Streams

TEST_POINTS = 10_000
PointCount = Annotated[int, Field(ge=2, le=10**9)]

# More than a cache holds, because a classifier may pay a high price for each call.
_POINT_BYTES = 2 * BATCH_BYTES


def class_error(
    classifiers: Classifiers, label: int, normals: Normals, streams: Streams, points: int
) -> Floats:
    """(trials,): the chance that a point of `normals` is not given `label`.

    Where it cannot be computed, it is the share among `points` draws from `streams`.
    """
    match classifiers:
        case ConstantClassifiers(labels):
            return (labels[:, 0] != label).astype(float)
        case OnFeatures(inner, selected):
            return class_error(inner, label, normals.marginal(selected[:, 0]), streams, points)
        case LinearClassifiers(weights, offset):
            mean = row_sums(weights[:, 0] * normals.means) + offset[:, 0]
            spread = np.sqrt(row_sums(normals.loadings(weights[:, 0]) ** 2))
            return normal_error(mean, spread, bool(label))
        case QuadraticClassifiers():
            return quadratic_error(*_diagonalised(classifiers, normals), label)
    wrong = np.zeros(len(streams), np.int64)
    for part in in_parts(points, len(streams) * normals.means.shape[1]):
        wrong += (classifiers.predict(normals.draw(streams, part))[..., 0] != label).sum(axis=1)
    return wrong / points


def in_parts(count: int, numbers_each: int) -> Iterator[range]:
    """Divide `count` random points, or sets of them, into parts of bounded memory."""
    at_once = max(1, _POINT_BYTES // (8 * numbers_each))
    return (range(start, min(start + at_once, count)) for start in range(0, count, at_once))


def normal_error(mean: Floats, spread: Floats, label: bool | Bools) -> Floats:
    """The chance that a normal score falls on the wrong side of 0 for `label`."""
    parts = np.broadcast_arrays(mean, spread, label)
    return normals_kernels.tails(*(part.flatten() for part in parts)).reshape(parts[0].shape)


def quadratic_error(squares: Floats, slopes: Floats, offset: Floats, label: int) -> Floats:
    """The same for the score offset + Σ (squares·z² + slopes·z), where z is standard normal."""
    called1 = quadratic_kernels.chance_positive(packed(squares), packed(slopes), packed(offset))
    return 1 - called1 if label else called1


def _diagonalised(
    classifiers: QuadraticClassifiers, normals: Normals
) -> tuple[Floats, Floats, Floats]:
    quadratic, weights = packed(classifiers.quadratic[:, 0]), classifiers.weights[:, 0]
    roots, means = packed(normals.dense_roots()), normals.means
    pull = row_sums(quadratic * means[:, None])
    squares, axes = np.linalg.eigh(roots.transpose(0, 2, 1) @ quadratic @ roots)
    slopes = (weights + 2 * pull)[:, None] @ roots @ axes
    return squares, slopes[:, 0], row_sums((weights + pull) * means) + classifiers.offset[:, 0]
