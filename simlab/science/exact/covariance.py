"""The covariance of sums over bins, in time linear in the number of bins.

Expand each bin's term in the orthonormal polynomials of its counts. Between two bins, only
polynomials of equal degree k correlate, and by (−1)ᵏ·r·r′, where r and r′ each belong to one bin.
So the sum over all pairs of bins is a product of two sums over single bins.
"""

from functools import reduce

import numpy as np

from simlab.science.exact.grids import CountGrid
from simlab.science.numerics.arrays import Floats, Ints


class CrossCovariance:
    """Adds up the covariances between different bins, a block of bins at a time."""

    def __init__(self, terms: int, degrees: tuple[int, ...]) -> None:
        self.total = np.zeros((terms, terms))
        # Σ r · coefficient over the bins so far. Powers of r overflow, so on each axis the
        # greatest ln r is kept apart.
        self._sum = np.zeros((terms, *degrees))
        self._log_scales = [np.full(size, -1e30) for size in degrees]

    def add(
        self, grid: CountGrid, weighted: Floats, copies: Ints, degrees: tuple[int, ...]
    ) -> None:
        """`weighted` is (terms, groups, first axis, second axis): centred, times probability."""
        coefficients, scales = _expand(grid, weighted, degrees)
        block = np.einsum("g,tg...->t...", copies.astype(float), coefficients)
        if copies.sum() > 1:
            correlation = _correlations([2 * scale for scale in scales])
            each = copies.reshape(-1, *[1] * len(degrees))
            self.total += _products(block * correlation, block)
            self.total -= _products(coefficients * (each * correlation), coefficients)

        earlier = self._sum[(slice(None), *map(slice, degrees))]
        old = [scale[:size] for scale, size in zip(self._log_scales, degrees, strict=True)]
        across = _products(earlier * _correlations([*map(np.add, old, scales)]), block)
        self.total += across + across.T

        new = [*map(np.maximum, old, scales)]
        earlier *= _outer_exp([*map(np.subtract, old, new)])
        earlier += block * _outer_exp([*map(np.subtract, scales, new)])
        for kept, scale in zip(old, new, strict=True):
            kept[:] = scale


def _expand(
    grid: CountGrid, weighted: Floats, degrees: tuple[int, ...]
) -> tuple[Floats, list[Floats]]:
    """r · coefficient, (terms, groups, *degrees), less a scale on each axis, and those scales."""
    bases, scales = [], []
    for axis, size in zip(grid.axes, degrees, strict=True):
        log_couplings = axis.log_couplings(size)
        scales.append(log_couplings.max(axis=0))
        bases.append(axis.polynomials(size) * np.exp(log_couplings - scales[-1])[..., None])
    if len(bases) == 1:
        return (bases[0] @ weighted.sum(axis=-1, keepdims=True))[..., 0], scales
    return bases[0] @ weighted @ bases[1].swapaxes(1, 2), scales


def _outer_exp(logs: list[Floats]) -> Floats:
    return reduce(np.multiply.outer, map(np.exp, logs))


def _correlations(logs: list[Floats]) -> Floats:
    # No correlation exceeds 1, but beside an empty bin the logarithms are only stand-ins.
    signed: list[Floats] = [
        np.exp(np.minimum(log, 0)) * (1 - 2 * (np.arange(len(log)) % 2)) for log in logs
    ]
    return reduce(np.multiply.outer, signed)


def _products(left: Floats, right: Floats) -> Floats:
    return left.reshape(len(left), -1) @ right.reshape(len(right), -1).T
