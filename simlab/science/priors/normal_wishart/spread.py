"""Batches of covariance matrices, kept as a diagonal plus outer products.

A scatter matrix of n points has that form, so nothing here costs features² unless n is as large.
Each matrix product is of one member's matrices, so that no result depends on the batch.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.numerics.normals_kernels import cholesky
from simlab.science.priors.normal_wishart import kernels


@dataclass(frozen=True)
class InverseCovariance:
    """diag(`diagonal`) + `sign`·rowsᵀ·rows: the inverse of a covariance matrix."""

    diagonal: Floats
    rows: Floats
    sign: float
    log_det: Floats
    """Of the covariance."""

    def times(self, vectors: Floats) -> Floats:
        along = matvec(self.rows, vectors)
        return self.diagonal * vectors + self.sign * matvec(self.rows.mT, along)

    def matrix(self) -> Floats:
        return _plus_diagonal(self.sign * (self.rows.mT @ self.rows), self.diagonal)

    def squared_distances(self, features: Floats, centres: Floats) -> Floats:
        """(trials, sets, points)"""
        distances = kernels.squared_distances(
            packed(features), packed(centres), packed(self.diagonal), packed(self.rows), self.sign
        )
        return distances.clip(min=0, out=distances)


@dataclass(frozen=True)
class Spread:
    """diag(`diagonal`) + rowsᵀ·rows. The diagonal is positive unless the rows have full rank."""

    diagonal: Floats
    """(trials, sets, features)"""
    rows: Floats
    """(trials, sets, rows, features)"""

    @property
    def size(self) -> int:
        return self.diagonal.shape[-1]

    @property
    def is_low_rank(self) -> bool:
        return self.rows.shape[-2] < self.size

    def marginal(self, columns: Ints) -> "Spread":
        return Spread(
            np.take_along_axis(self.diagonal, columns, -1),
            np.take_along_axis(self.rows, columns[..., None, :], -1),
        )

    def along(self, directions: Floats) -> Floats:
        """(trials, sets): the variance of directions·x."""
        own = (self.diagonal * directions**2).sum(axis=-1)
        return own + (matvec(self.rows, directions) ** 2).sum(axis=-1)

    def matrix(self) -> Floats:
        return _plus_diagonal(self.rows.mT @ self.rows, self.diagonal)

    @cached_property
    def root(self) -> Floats:
        """The lower Cholesky factor."""
        return each_matrix(cholesky, self.matrix())

    @cached_property
    def precision(self) -> InverseCovariance:
        if not self.is_low_rank:
            rows = each_matrix(kernels.invert_lower, self.root)
            return InverseCovariance(np.zeros(self.diagonal.shape), rows, 1.0, _log_det(self.root))
        # Woodbury's identity
        scaled = self.rows / self.diagonal[..., None, :]
        root = each_matrix(cholesky, _plus_diagonal(scaled @ self.rows.mT, 1.0))
        rows = each_matrix(kernels.invert_lower, root) @ scaled
        log_det = np.log(self.diagonal).sum(axis=-1) + _log_det(root)
        return InverseCovariance(1 / self.diagonal, rows, -1.0, log_det)

    @property
    def sources(self) -> int:
        """How many independent variates make one point."""
        return self.size + self.rows.shape[-2] if self.is_low_rank else self.size

    def colour(self, white: Floats) -> Floats:
        """Give this covariance to uncorrelated variates, (trials, any, points, `sources`)."""
        if not self.is_low_rank:
            return white @ self.root.mT
        own, common = np.split(white, [self.size], axis=-1)
        return own * np.sqrt(self.diagonal)[..., None, :] + common @ self.rows


def matvec(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def each_matrix(function: Callable[[Floats], Floats], matrices: Floats) -> Floats:
    """Apply a kernel for (count, d, d) matrices under any leading axes."""
    *members, size, _ = matrices.shape
    return function(packed(matrices).reshape(math.prod(members), size, size)).reshape(
        matrices.shape
    )


def _plus_diagonal(matrices: Floats, diagonal: Floats | float) -> Floats:
    np.einsum("...ii->...i", matrices)[...] += diagonal
    return matrices


def _log_det(root: Floats) -> Floats:
    return 2 * np.log(root.diagonal(axis1=-2, axis2=-1).copy()).sum(axis=-1)
