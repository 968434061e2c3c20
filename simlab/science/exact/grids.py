"""Every pair of counts (u, v) that a bin may hold, with its probability, a few bins at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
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
