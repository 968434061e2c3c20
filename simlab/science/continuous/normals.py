"""One multivariate normal distribution for each trial."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints
from simlab.science.continuous import normals_kernels as kernels
from simlab.science.continuous.classifiers import packed
from simlab.science.streams import Streams


@dataclass(frozen=True)
class Normals(ABC):
    """The law of mean + root · z, where z is standard normal."""

    means: Floats
    """(trials, d), or (1, d) for all."""

    @abstractmethod
    def draw(self, streams: Streams, count: int) -> Floats:
        """(trials, count, d) points."""

    @abstractmethod
    def loadings(self, weights: Floats) -> Floats:
        """rootᵀ · weights, for weights (trials, d)."""

    @abstractmethod
    def dense_roots(self) -> Floats:
        """(trials or 1, d, any): for a few features only."""

    @abstractmethod
    def marginal(self, selected: Ints) -> "Normals":
        """The law of each trial's `selected` features, (trials, k)."""


@dataclass(frozen=True)
class BlockNormals(Normals):
    """Normals whose covariance is one block, repeated along the diagonal and cut off at d.

    A block of size 1 is a multiple of the identity, and one of size d is any matrix.
    """

    blocks: Floats
    """(trials, size, size), or (1, size, size) for all."""

    @cached_property
    def roots(self) -> Floats:
        return kernels.cholesky(packed(self.blocks))

    def colour(self, points: Floats, chosen: Bools) -> None:
        """Give this law to the `chosen` of standard normal `points`, in place."""
        kernels.colour(points, chosen, packed(self.means), self.roots)

    def draw(self, streams: Streams, count: int) -> Floats:
        points = streams.normal(count, self.means.shape[1])
        self.colour(points, np.ones(points.shape[:2], bool))
        return points

    def loadings(self, weights: Floats) -> Floats:
        return kernels.loadings(packed(weights), self.roots)

    def dense_roots(self) -> Floats:
        return _entries(self.roots, np.arange(self.means.shape[1])[None])

    def dense_covariances(self) -> Floats:
        return _entries(self.blocks, np.arange(self.means.shape[1])[None])

    def marginal(self, selected: Ints) -> "BlockNormals":
        means = np.take_along_axis(self.means, selected, axis=1)
        blocks = self.blocks if self.blocks.shape[1] == 1 else _entries(self.blocks, selected)
        return BlockNormals(means, blocks)


def _entries(blocks: Floats, features: Ints) -> Floats:
    """These rows and columns of each block-diagonal matrix."""
    block, place = np.divmod(features, blocks.shape[1])
    entries = blocks[np.arange(len(blocks))[:, None, None], place[:, :, None], place[:, None]]
    return entries * (block[:, :, None] == block[:, None])
