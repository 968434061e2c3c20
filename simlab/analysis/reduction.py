"""One pass over the trials of a result: reduce each piece where it is read, and merge in order.

The pieces and the order of merging follow from the chunks alone. So the numbers are the same to
the last bit on one thread, on many, and on a cluster.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice, product
from math import prod
from typing import TYPE_CHECKING, Protocol, Self, TypeVar

import xarray as xr

from simlab.analysis.pieces import BOOKKEEPING, Piece, cell_dims, cuts, read
from simlab.analysis.workers import map_in_order
from simlab.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

# A task takes several pieces, to spare the scheduler, while that leaves this many tasks.
_ENOUGH_TASKS, _MOST_PIECES = 1024, 32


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
