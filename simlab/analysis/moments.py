"""Moments of many series of pairs, with the standard error of any smooth function of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simlab.analysis import moments_kernels as kernels
from simlab.analysis.moments_kernels import TERMS
from simlab.science.numerics.arrays import Bools, Floats, Ints

_STEP = 1e-40


class Moments(NamedTuple):
    """Of the pairs at hand, so variances have the divisor N."""

    mean_x: Any
    mean_y: Any
    variance_x: Any
    variance_y: Any
    covariance: Any


Statistic = Callable[[Moments], Any]
"""Must be analytic: it is differentiated by a complex step."""


class PairSums:
    """Accumulates a grid of series. Pairs with a NaN are left out, and counted as failed."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.seen = np.zeros(shape, np.int64)
        self._origin = np.full((*shape, 2), np.nan)
        self._sums = np.zeros((*shape, TERMS + 2, TERMS))
        self._state = np.tile([np.nan, 0.0], (*shape, 1))
        self._is_clustered = False

    def add(
        self, where: tuple[slice, ...], x: Floats, y: Floats, done: Bools, cluster: Ints | None
    ) -> None:
        """Add the next trials, along the last axis, to a part of the grid."""
        self._is_clustered = cluster is not None
        origins, sums, states = self._origin[where], self._sums[where], self._state[where]
        self.seen[where] += np.count_nonzero(done, axis=-1)
        shape = (*origins.shape[:-1], done.shape[-1])
        grids: list[Any] = [np.broadcast_to(np.ascontiguousarray(a), shape) for a in (x, y, done)]
        for series in np.ndindex(shape[:-1]):
            trials = grids[0][series], grids[1][series], grids[2][series]
            origin = origins[series]
            if np.isnan(origin[0]):
                kernels.find_origin(*trials, origin)
            if cluster is None:
                kernels.add_trials(*trials, origin, sums[series])
            else:
                kernels.add_clusters(*trials, cluster, origin, sums[series], states[series])

    @property
    def failed(self) -> Ints:
        return self.seen - self._closed()[1][..., 0].astype(np.int64)

    @property
    def units(self) -> Floats:
        """Independent units: trials, or distributions where trials share them."""
        return self._state[..., 1] if self._is_clustered else self._sums[..., 0, 0]

    def estimate(self, statistic: Statistic) -> tuple[Floats, Floats]:
        """A statistic and its standard error: the delta method, robust to clustering."""
        gram, totals = self._closed()
        with np.errstate(all="ignore"):
            count = totals[..., 0]
            means = totals / count[..., None]
            value = statistic(self._moments(means))
            steps = means[..., None, :] + 1j * _STEP * np.eye(TERMS)
            influence = np.stack(
                [statistic(self._moments(steps[..., i, :])).imag / _STEP for i in range(TERMS)], -1
            )
            # A unit's influence is linear in its terms, and 0 on average.
            influence[..., 0] = -(influence * means).sum(axis=-1)
            scatter = np.einsum("...i,...ij,...j", influence, gram, influence).clip(min=0)
            se = np.sqrt(scatter * self.units / (self.units - 1)) / count
        return value, np.where(np.isfinite(value) & (self.units > 1), se, np.nan)

    def _closed(self) -> tuple[Floats, Floats]:
        """The gram and the totals, with the last unit in."""
        gram, totals, unit = np.split(self._sums, [TERMS, TERMS + 1], axis=-2)
        if not self._is_clustered:
            return gram, gram[..., 0, :]
        return gram + unit * unit.swapaxes(-1, -2), (totals + unit)[..., 0, :]

    def _moments(self, means: Any) -> Moments:
        _, x, y, xx, xy, yy = np.moveaxis(means, -1, 0)
        x0, y0 = np.moveaxis(self._origin, -1, 0)
        return Moments(x + x0, y + y0, xx - x * x, yy - y * y, xy - x * y)
