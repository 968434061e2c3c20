"""Every pair of counts (u, v) that a bin may hold, with its probability, a few bins at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.bins import BinCounts
from simlab.science.exact.population import BinPopulation
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.urns import Urns

_GRID_CELLS = 2**16
_NARROW = 16
# Polynomials that correlate less than this between bins are left out.
_LOG_NEGLIGIBLE = np.log(1e-16)


class CountGrid(NamedTuple):
    groups: Ints
    sizes: tuple[int, int]
    counts: BinCounts
    """A row for each group, and a column for each cell of its grid."""
    probability: Floats
    """(groups, first axis, second axis)"""
    axes: tuple[Urns, ...]
    """The counts through which bins depend on each other: one for each axis, or the first alone."""


@dataclass(frozen=True)
class BinLayout:
    """The bins of a sample of n points, of which `n0` are of class 0.

    The axes of a grid are u and v. If `n0` is None the class sizes are left to chance, and the
    axes are u + v and v: given its total, a bin's split is independent of every other bin.
    """

    population: BinPopulation
    n: int
    n0: int | None

    @cached_property
    def sizes(self) -> tuple[int, int]:
        """Only their sum has a meaning where they are left to chance."""
        return (self.n, 0) if self.n0 is None else (self.n0, self.n - self.n0)

    @cached_property
    def axes(self) -> tuple[Urns, ...]:
        bins = self.population
        if self.n0 is None:
            mass, rest = bins.shares(bins.mass), bins.shares(bins.rest)
            return (Urns(self.n, mass.sum(axis=0), rest.sum(axis=0)),)
        return tuple(bins.urns(label, size) for label, size in enumerate(self.sizes))

    @cached_property
    def widths(self) -> Ints:
        """(2, groups): about the shape of each group's grid."""
        if self.n0 is None:
            split = Urns(self.axes[0].last, *self.population.shares(self.population.mass)[::-1])
            return np.stack([self.axes[0].widths, split.widths])
        return np.stack([axis.widths for axis in self.axes])

    def blocks(self) -> Iterator[Ints]:
        """Groups whose grids have like shapes. A bin with most of a class's mass is alone."""
        if self.widths.shape[1] == 1:
            yield np.zeros(1, int)
            return
        steps = np.ceil(2 * np.log2(np.maximum(self.widths, _NARROW))).astype(int)
        shape = 64 * steps[0] + steps[1]
        for number, axis in enumerate(self.axes):
            shape[axis.mass > axis.rest] = -1 - number
        for each in np.unique(shape):
            groups = np.flatnonzero(shape == each)
            at_once = max(1, _GRID_CELLS // self.widths[:, groups].max(axis=1).prod())
            yield from (groups[at : at + at_once] for at in range(0, len(groups), at_once))

    def grid(self, groups: Ints) -> CountGrid:
        axes = tuple(axis[groups] for axis in self.axes)
        first = axes[0].counts()[..., None]
        if self.n0 is None:
            mass = self.population.mass[::-1, groups] * self.population.shares(np.ones(1))[::-1]
            split = Urns(first.ravel(), *mass.repeat(first.shape[1], axis=1))
            v = split.counts().reshape(*first.shape[:2], -1)
            u, given_first = first - v, split.probabilities().reshape(v.shape)
        else:
            u, v = np.broadcast_arrays(first, axes[1].counts()[:, None])
            given_first = axes[1].probabilities()[:, None]
        flat = (np.array(each, order="C").reshape(len(groups), -1) for each in (u, v))
        n0, n1 = (np.full(u[0].size, size, np.int32) for size in self.sizes)
        probability = axes[0].probabilities()[..., None] * given_first
        return CountGrid(
            groups, self.sizes, BinCounts([next(flat), next(flat)], [n0, n1]), probability, axes
        )

    def degrees(self, groups: Ints) -> tuple[int, ...]:
        """On each axis, how many polynomials of these bins correlate with those of any other."""
        needed = []
        for axis, (heaviest, second) in zip(self.axes, self._heaviest, strict=True):
            own = groups[axis.mass[groups].argmax()]
            pair = axis[np.array([own, second if own == heaviest else heaviest])]
            log_correlation = pair.log_couplings(int(axis.n) + 1).sum(axis=0)
            needed.append(int((log_correlation + self._log_bins > _LOG_NEGLIGIBLE).sum()))
        return tuple(needed)

    @cached_property
    def _log_bins(self) -> float:
        return float(np.log(self.population.copies.sum()))

    @cached_property
    def _heaviest(self) -> list[tuple[int, int]]:
        """The groups of the two heaviest bins on each axis."""
        copies, pairs = self.population.copies, []
        for axis in self.axes:
            top = int(axis.mass.argmax())
            others = np.where(copies > (np.arange(len(copies)) == top), axis.mass, -1)
            pairs.append((top, int(others.argmax())))
        return pairs


class CrossCovariance:
    """Adds up the covariances between different bins, a block of bins at a time.

    Expand each bin's term in the orthonormal polynomials of its counts. Between two bins, only
    polynomials of equal degree k correlate, and by (−1)ᵏ·r·r′, where r and r′ each belong to one
    bin. So the sum over all pairs of bins is a product of two sums over single bins.
    """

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
