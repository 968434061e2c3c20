"""Reading any selection of a result in pieces that fit in memory."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.science.numerics.arrays import Bools, Ints
from simlab.store.store import damage

METHOD_DIMS = ("rule", "estimator")
_PIECE_VALUES = 2**20
_MOST_CHUNKS = 64
_READ_AHEAD = 2


class Piece(NamedTuple):
    """Some cells and trials. Arrays are (*cells, rule, estimator, trial); absent sizes are 1."""

    cells: tuple[slice, ...]
    done: Bools
    values: dict[str, NDArray[Any]]
    distribution: Ints | None
    """(trial,), where trials share draws from the prior. It never falls within a cell."""


def cell_dims(dataset: xr.Dataset, names: Sequence[str]) -> list[str]:
    """The sweep axes that are left in these variables."""
    dims = dict.fromkeys(str(dim) for name in names for dim in dataset[name].dims)
    return [dim for dim in dims if dim not in (*METHOD_DIMS, "trial")]


def pieces(dataset: xr.Dataset, names: Sequence[str]) -> Iterator[Piece]:
    """The variables, in order of trial within each group of cells; what was not run is skipped."""
    if "trial" not in dataset.dims:
        raise InputError("the selection has no `trial` dimension")
    axes = cell_dims(dataset, names)
    dataset = _grouped_by_distribution(dataset)
    with ThreadPoolExecutor(_READ_AHEAD) as pool:
        waiting: deque[Future[Piece | None]] = deque()
        for cuts in product(*_cuts(dataset, names, axes)):
            waiting.append(pool.submit(_read, dataset, names, axes, cuts))
            if len(waiting) > _READ_AHEAD and (piece := waiting.popleft().result()):
                yield piece
        yield from filter(None, (future.result() for future in waiting))


def _cuts(dataset: xr.Dataset, names: Sequence[str], axes: list[str]) -> list[list[slice]]:
    """Slices along each axis and `trial`, on chunk boundaries where there are chunks."""
    largest = max((dataset[name].variable for name in names), key=lambda each: each.size)
    if not largest.size:
        return [[]]
    stored = largest.encoding.get("preferred_chunks", {})
    edges = []
    for dim in (*axes, "trial"):
        size = dataset.sizes[dim]
        if dim in largest.chunksizes:
            edges.append([0, *np.cumsum(largest.chunksizes[dim]).tolist()])
        else:
            whole = max(1, _PIECE_VALUES * size // largest.size) if dim == "trial" else size
            edges.append([*range(0, size, stored.get(dim, whole)), size])
    values = math.prod(each[1] for each in edges)
    values *= math.prod(largest.sizes.get(dim, 1) for dim in METHOD_DIMS)
    edges[-1] = [
        *edges[-1][: -1 : min(_MOST_CHUNKS, max(1, _PIECE_VALUES // values))],
        edges[-1][-1],
    ]
    return [[slice(*pair) for pair in pairwise(each)] for each in edges]


def _read(
    dataset: xr.Dataset, names: Sequence[str], axes: list[str], cuts: tuple[slice, ...]
) -> Piece | None:
    selection = dict(zip((*axes, "trial"), cuts, strict=True))

    def load(name: str) -> NDArray[Any]:
        part = dataset.variables[name].isel(selection, missing_dims="ignore")
        try:
            loaded = part.compute(scheduler="synchronous")
        except ValueError as error:
            raise damage(name, "a chunk is damaged") from error
        return loaded.set_dims((*axes, *METHOD_DIMS, "trial")).values

    # `done` is written last, so it is read first: a live store then shows no false failure.
    done = load("done") == 1 if "done" in dataset else None
    if done is not None and not done.any():
        return None
    values = {name: load(name) for name in names}
    if done is None:
        done = np.ones((1,) * (len(axes) + 2) + values[names[0]].shape[-1:], bool)
    distribution = load("distribution").ravel() if "distribution" in dataset.variables else None
    return Piece(cuts[:-1], done, values, distribution)


def _grouped_by_distribution(dataset: xr.Dataset) -> xr.Dataset:
    """Trials that share a distribution must be adjacent; a user may have shuffled them."""
    if "distribution" not in dataset.variables:
        return dataset
    numbers = dataset.variables["distribution"]
    for start in range(0, numbers.size, _PIECE_VALUES):
        if (np.diff(numbers[start : start + _PIECE_VALUES + 1].values) < 0).any():
            return dataset.isel(trial=np.argsort(numbers.values, kind="stable"))
    return dataset
