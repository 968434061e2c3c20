"""One pass over a result's trials: cut it into pieces, reduce each where it is read, and merge.

The pieces and the order of merging follow from the chunks alone. So the numbers are the same to
the last bit on one thread, on many, and on a cluster.
"""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate, islice, pairwise, product
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from simlab.analysis.workers import map_in_order
from simlab.errors import InputError
from simlab.science.numerics.arrays import Bools, Ints
from simlab.store.store import damage

if TYPE_CHECKING:
    from distributed import Client

METHOD_DIMS = ("rule", "estimator")
ALSO_DONE = "_also_done"
"""A second record of which trials have been run, for trials that are paired across cells."""
BOOKKEEPING = ("done", ALSO_DONE, "distribution")
_PIECE_VALUES = 2**20
_MOST_CHUNKS = 64

# A task takes several pieces, to spare the scheduler, while that leaves this many tasks.
_ENOUGH_TASKS, _MOST_PIECES = 1024, 32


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


class Mergeable(Protocol):
    def then(self, later: Self) -> Self:
        """What one pass over these trials and then the `later` ones would have given."""


Part = TypeVar("Part", bound=Mergeable)
Cells = tuple[slice, ...]


def reduce_trials(
    dataset: xr.Dataset,
    names: Sequence[str],
    reduce: Callable[[Piece], list[Part]],
    client: "Client | None" = None,
) -> Iterator[tuple[Cells, list[Part] | None]]:
    """Each group of cells, with its pieces reduced and merged; None if it has no trial yet."""
    if "trial" not in dataset.dims:
        raise InputError("the selection has no `trial` dimension")
    *by_axis, by_trial = slices = cuts(dataset, names)
    step = min(max(1, prod(map(len, slices)) // _ENOUGH_TASKS), _MOST_PIECES)
    runs = [by_trial[start : start + step] for start in range(0, len(by_trial), step)]
    kept = [name for name in (*names, *BOOKKEEPING) if name in dataset.variables]
    variables = {name: dataset.variables[name].to_base_variable() for name in kept}
    task = partial(_reduce_run, variables, cell_dims(dataset, names), reduce)
    with closing(map_in_order(task, product(product(*by_axis), runs), client)) as parts:
        for cells in product(*by_axis):
            yield cells, _merged(islice(parts, len(runs)))


def _reduce_run(
    variables: dict[str, xr.Variable],
    axes: list[str],
    reduce: Callable[[Piece], list[Part]],
    where: tuple[Cells, list[slice]],
) -> list[Part] | None:
    cells, run = dict(zip(axes, where[0], strict=True)), where[1]
    pieces = (read(variables, cells | {"trial": trials}) for trials in run)
    return _merged(map(reduce, filter(None, pieces)))


def _merged(parts: Iterable[list[Part] | None]) -> list[Part] | None:
    whole = None
    for part in filter(None, parts):
        whole = part if whole is None else [a.then(b) for a, b in zip(whole, part, strict=True)]
    return whole
