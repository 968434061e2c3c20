"""The sufficient statistics of Gaussian classes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simlab.science.arrays import Floats, Ints
from simlab.science.continuous import moments_kernels as kernels
from simlab.science.continuous.classifiers import narrowed, packed
from simlab.science.samples import TrainingSets

MANY_SETS = 8


@dataclass(frozen=True)
class Moments:
    """Of each class of each training set. A class without points has zeros."""

    sizes: Floats
    """(2, trials, sets)"""
    means: Floats
    """(2, trials, sets, d)"""
    scatter: Floats
    """(2, trials, sets, d, d): Σ (x − mean)(x − mean)ᵀ"""


@dataclass(frozen=True)
class LaneMoments:
    """The moments laid out for speed: the training sets, in order, as groups of lanes.

    Lanes are the last axis, so that one instruction serves several sets. A symmetric matrix is its
    lower triangle, row by row.
    """

    shape: tuple[int, int]
    """Trials, and sets in each."""
    sizes: Floats
    """(2, groups, lanes)"""
    distinct: Floats
    """(2, groups, lanes): the sizes without repeats."""
    means: Floats
    """(2, groups, d, lanes)"""
    scatter: Floats
    """(0, 1 or 2, groups, rows, lanes): none, pooled, or that of each class."""

    @property
    def features(self) -> int:
        return self.means.shape[2]

    def vectors(self, lanes: Floats) -> Floats:
        """(trials, sets, d) from (groups, d, lanes)."""
        return lanes.transpose(0, 2, 1).reshape(*self.shape, self.features)

    def matrices(self, triangles: Floats) -> Floats:
        """(trials, sets, d, d) from (groups, rows, lanes)."""
        d = self.features
        return kernels.unpack(triangles, d).reshape(*self.shape, d, d)


def lane_moments(
    training: TrainingSets, scatter: Literal["none", "pooled", "separate"]
) -> LaneMoments:
    x = np.require(training.sample.features, np.float64, ["C", "W"])
    (trials, sets), d = training.shape, x.shape[2]
    many = sets >= MANY_SETS
    groups, lanes = (trials, sets) if many else (1, trials * sets)
    matrices = ("none", "pooled", "separate").index(scatter)
    rows = d * (d + 1) // 2 if matrices else 0
    counts = np.empty((2, 2, groups, lanes))
    means = np.empty((2, groups, d, lanes))
    triangles = np.empty((matrices, groups, rows, lanes))
    fill = kernels.across_sets if many else kernels.set_by_set
    fill(x, training.sample.labels, training.weights, counts, means, triangles)
    kernels.restore_zeros(x, sets, means)
    return LaneMoments(training.shape, counts[0], counts[1], means, triangles)


def class_moments(training: TrainingSets, selected: Ints | None = None) -> Moments:
    """The moments of every feature, or of each set's `selected`, (trials, sets, k)."""
    lanes = lane_moments(training if selected is None else narrowed(training, selected), "separate")
    shape, d = (2, *training.shape), lanes.features
    return Moments(
        lanes.sizes.reshape(shape),
        packed(lanes.means.swapaxes(2, 3)).reshape(*shape, d),
        kernels.unpack(lanes.scatter.reshape(-1, *lanes.scatter.shape[2:]), d).reshape(
            *shape, d, d
        ),
    )
