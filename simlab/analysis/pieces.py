"""Cutting any selection of a result into pieces that fit in memory, and reading one."""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from simlab.science.numerics.arrays import Bools, Ints
from simlab.store.store import damage

METHOD_DIMS = ("rule", "estimator")
ALSO_DONE = "_also_done"
"""A second record of which trials have been run, for trials that are paired across cells."""
BOOKKEEPING = ("done", ALSO_DONE, "distribution")
_PIECE_VALUES = 2**20
_MOST_CHUNKS = 64


class Formula(NamedTuple):
    """A function of some variables. It is applied to each piece, where that is read."""

    function: Callable[..., Any]
    inputs: tuple[str, ...]


Quantity = str | Formula
"""Something that each trial has: a variable, or a formula."""


class Piece(NamedTuple):
    """Some cells and trials. Arrays are (*cells, rule, estimator, trial); absent sizes are 1."""

    done: Bools
    values: dict[str, NDArray[Any]]
    distribution: Ints | None
    """(trial,), where trials share draws from the prior. It never falls."""

    def of(self, quantity: Quantity) -> NDArray[Any]:
        if isinstance(quantity, str):
            return self.values[quantity]
        with np.errstate(invalid="ignore"):  # ∞ − ∞ is a failed trial, like any NaN
            return quantity.function(*(self.values[name] for name in quantity.inputs))


class ShuffledError(Exception):
    """The trials of a selection are not in the order of their distributions."""


def inputs(quantities: Iterable[Quantity]) -> list[str]:
    """The variables that must be read."""
    groups = ((each,) if isinstance(each, str) else each.inputs for each in quantities)
    return list(dict.fromkeys(name for group in groups for name in group))


def method_dims(names: Container[str]) -> tuple[str, str]:
    """The dimensions that a piece of these variables holds whole."""
    has_ends = "interval_low" in names and "interval_high" in names
    return ("rule", "interval") if has_ends else METHOD_DIMS


def cell_dims(dataset: xr.Dataset, names: Sequence[str]) -> list[str]:
    """The sweep axes that are left in these variables."""
    dims = dict.fromkeys(str(dim) for name in names for dim in dataset.variables[name].dims)
    return [dim for dim in dims if dim not in (*method_dims(names), "trial")]


def series_sizes(dataset: xr.Dataset, quantities: Iterable[Quantity]) -> dict[str, int]:
    """The dimensions of the quantities beside `trial`: the axes, then `rule` and `estimator`."""
    names = inputs(quantities)
    own = {dim for name in names for dim in dataset.variables[name].dims}
    dims = [*cell_dims(dataset, names), *(dim for dim in method_dims(names) if dim in own)]
    return {dim: dataset.sizes[dim] for dim in dims}


def series_grid(dataset: xr.Dataset, sizes: dict[str, int]) -> xr.DataArray:
    """Zeros over these dimensions, with the dataset's labels."""
    labels = {name: v for name, v in dataset.coords.items() if set(v.dims) <= set(sizes)}
    return xr.DataArray(np.zeros([*sizes.values()]), labels, list(sizes))


def cuts(dataset: xr.Dataset, names: Sequence[str]) -> list[list[slice]]:
    """Slices along each axis and `trial`. A piece is one of each, and holds whole chunks."""
    largest = max((dataset.variables[name] for name in names), key=lambda each: each.size)
    dims = [*cell_dims(dataset, names), "trial"]
    if not largest.size:
        return [[] for _ in dims]
    edges = [_chunk_edges(largest, dim, dataset.sizes[dim]) for dim in dims]
    values = math.prod(max(1, each[1]) for each in edges)
    values *= math.prod(largest.sizes.get(dim, 1) for dim in method_dims(names))
    room = _PIECE_VALUES // values
    if largest.chunks or "preferred_chunks" in largest.encoding:
        room = min(room, _MOST_CHUNKS)
    slices: list[list[slice]] = []
    for each in reversed(edges):  # a piece takes all of a cell's trials before a second cell
        step = max(1, min(room, len(each) - 1))
        slices.insert(0, [slice(*pair) for pair in pairwise([*each[:-1:step], each[-1]])])
        room //= step
    return slices


def _chunk_edges(variable: xr.Variable, dim: str, size: int) -> Sequence[int]:
    if dim in variable.chunksizes:
        return [0, *accumulate(variable.chunksizes[dim])]
    if stored := variable.encoding.get("preferred_chunks", {}).get(dim):
        return [*range(0, size, stored), size]
    return range(size + 1)


def read(variables: dict[str, xr.Variable], where: dict[str, slice]) -> Piece | None:
    """The piece at a slice of each axis and of `trial`; None if none of it has been run."""
    *axes, _ = where
    trials, methods = where["trial"], method_dims(variables)

    def load(name: str, **changes: slice) -> NDArray[Any]:
        part = variables[name].isel(where | changes, missing_dims="ignore")
        try:
            loaded = part.compute(scheduler="synchronous")
        except ValueError as error:
            raise damage(name, "a chunk is damaged") from error
        return loaded.set_dims((*axes, *methods, "trial")).values

    distribution = None
    if "distribution" in variables:
        before = min(1, trials.start)
        numbers = load("distribution", trial=slice(trials.start - before, trials.stop)).ravel()
        if (numbers[1:] < numbers[:-1]).any():
            raise ShuffledError
        distribution = numbers[before:]
    # `done` is written last, so it is read first: a live store then shows no false failure.
    done = np.ones((1,) * (len(axes) + len(methods)) + (trials.stop - trials.start,), bool)
    for name in variables.keys() & {"done", ALSO_DONE}:
        done = done & (load(name) == 1)
    if not done.any():
        return None
    values = {name: load(name) for name in variables if name not in BOOKKEEPING}
    return Piece(done, values, distribution)
