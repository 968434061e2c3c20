"""Factored scatter matrices, which may be singular."""

from dataclasses import dataclass

import numpy as np

from simlab.science.numerics import cholesky_kernels as kernels
from simlab.science.numerics.arrays import Bools, Floats, packed


@dataclass(frozen=True)
class Cholesky:
    """Matrices in the layout of `LaneMoments`, less the features that depend on earlier ones."""

    lower: Floats
    scales: Floats
    """(groups, d, lanes): the reciprocals of the diagonal, or 0 for a feature that is dropped."""
    ranks: Floats
    """(groups, lanes)"""

    @classmethod
    def in_place(cls, triangles: Floats, d: int, greatest_rank: Floats) -> "Cholesky":
        """Counting points bounds the rank more surely than any tolerance can."""
        scales = np.empty((len(triangles), d, triangles.shape[2]))
        return cls(triangles, scales, kernels.factor(triangles, packed(greatest_rank), scales))

    @property
    def singular(self) -> Bools:
        return self.ranks < self.scales.shape[1]

    def solve(self, vectors: Floats) -> Floats:
        """Multiply (groups, d, lanes), in place, by the inverse on the features that are kept."""
        kernels.solve(self.lower, self.scales, vectors)
        return vectors

    def pseudo_solve(self, vectors: Floats) -> Floats:
        """Multiply in place by the Moore–Penrose pseudo-inverse."""
        if not self.singular.any():
            return self.solve(vectors)
        kernels.project(self.lower, self.scales, self.ranks, vectors)
        kernels.project(self.lower, self.scales, self.ranks, self.solve(vectors))
        return vectors

    def inverse(self) -> tuple[Floats, Floats]:
        """The inverse on the features that are kept, and the logarithm of its determinant."""
        return kernels.invert(self.lower, self.scales)

    def replace(self, lanes: Bools, other: "Cholesky") -> None:
        """Take the `other` matrices in these lanes."""
        if lanes.any():
            np.copyto(self.lower, other.lower, where=lanes[:, None])
            np.copyto(self.scales, other.scales, where=lanes[:, None])
            np.copyto(self.ranks, other.ranks, where=lanes)
