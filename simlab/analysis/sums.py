"""The moments of a result's series, from one pass over its trials, as labelled arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from simlab.analysis.left_out import is_meant
from simlab.analysis.moments import Moments, PairSums, Statistic
from simlab.analysis.pieces import (
    Piece,
    Quantity,
    ShuffledError,
    cell_dims,
    inputs,
    method_dims,
    reduce_trials,
    series_grid,
    series_sizes,
)
from simlab.science.numerics.arrays import Bools

if TYPE_CHECKING:
    from distributed import Client

Pair = tuple[Quantity, Quantity]
"""What plays x and y."""


def mean(m: Moments) -> Any:
    return m.mean_x


@dataclass(frozen=True)
class Sums:
    """The sums of one pair, over its own dimensions."""

    sums: PairSums
    grid: xr.DataArray
    is_meant: Bools

    def estimate(self, statistic: Statistic) -> tuple[xr.DataArray, xr.DataArray]:
        """A statistic and its standard error."""
        value, se = self.sums.estimate(statistic)
        return self._labelled(value), self._labelled(se)

    @property
    def seen(self) -> xr.DataArray:
        return self._labelled(self.sums.seen)

    @property
    def failed(self) -> xr.DataArray:
        return self._labelled(self.sums.failed) * self.is_meant

    def _labelled(self, values: np.ndarray) -> xr.DataArray:
        return self.grid.copy(deep=False, data=values.reshape(self.grid.shape))


def accumulate(
    dataset: xr.Dataset, pairs: Sequence[Pair], client: "Client | None" = None
) -> dict[Pair, Sums]:
    """The sums of each pair. All the pairs must have the same sweep axes."""
    pairs = list(dict.fromkeys(pairs))
    names = inputs(quantity for pair in pairs for quantity in pair)
    dims, found = (*cell_dims(dataset, names), *method_dims(names)), {}
    for pair in pairs:
        own = series_sizes(dataset, pair)
        sizes = {dim: own[dim] for dim in dims if dim in own}
        grid = series_grid(dataset, sizes)
        shape = tuple(sizes.get(dim, 1) for dim in dims)
        found[pair] = Sums(PairSums.empty(shape), grid, is_meant(grid, dataset, pair))
    try:
        for cells, parts in reduce_trials(dataset, names, partial(_sum_piece, pairs), client):
            for whole, part in zip(found.values(), parts or (), strict=False):
                for array, values in zip(whole.sums, part, strict=True):
                    array[cells] = values
    except ShuffledError:
        order = np.argsort(dataset.distribution.values, kind="stable")
        return accumulate(dataset.isel(trial=order), pairs, client)
    return found


def _sum_piece(pairs: Sequence[Pair], piece: Piece) -> list[PairSums]:
    values = {quantity: piece.of(quantity) for quantity in set().union(*pairs)}
    return [PairSums.of(values[x], values[y], piece.done, piece.distribution) for x, y in pairs]
