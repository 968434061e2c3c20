"""Computing a store's values again, to be sure that a run would add values of the same sort.

No release has changed the error rates of the plain rules on bins, so those are compared only in the
first `SPOT_TRIALS` of each cell. A run that has nothing to add compares nothing.
"""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.progress import progress
from simlab.runner.executors import Executor
from simlab.runner.tasks import DONE, stored_arrays, stretches
from simlab.science.cell import Cell
from simlab.science.core.kinds import Kind
from simlab.science.outputs.base import Column
from simlab.science.simulation import simulate
from simlab.spec.provenance import label_key
from simlab.spec.study import Study
from simlab.store.backend import Location
from simlab.store.layout import Block, Outputs
from simlab.store.matching import MOST_SHOWN, Leeway, is_unchanged
from simlab.store.store import Arrays, Store
from simlab.variables import LISTS
from simlab.versions import software

SPOT_TRIALS = 100
"""How many trials of each cell are compared, of the values that are known not to have changed."""
# Another processor rounds differently, and an iterative fit carries that a few digits up.
_RELATIVE, _ABSOLUTE = 1e-5, 1e-6

Name = tuple[str, ...]


class _Share(NamedTuple):
    """What to compare in one cell of a block. Columns are positions in `Study.columns`."""

    cell: tuple[int, ...]
    number: int
    columns: tuple[int, ...]
    trials: int


class _Audit(NamedTuple):
    block: Block
    shares: list[_Share]

    @property
    def trials(self) -> int:
        return sum(share.trials for share in self.shares)


class _Mismatch(NamedTuple):
    number: int
    trial: int
    stored: float
    now: float


@dataclass
class Audit:
    store: Store
    study: Study
    leeway: Leeway
    broken: Sequence[Block]

    def require_agreement(self, executor_for: Callable[[int], Executor]) -> None:
        """Raise `InputError` at the first block that differs. Nothing is written."""
        if not (total := sum(task.trials for task in self._tasks())):
            return
        compare = partial(_compare, self.store.location, uuid.uuid4().hex)
        with progress("comparing the stored trials with this simlab's", total) as advance:
            for trials, mismatches in executor_for(total).map(compare, self._tasks()):
                if mismatches:
                    raise InputError(self._explain(mismatches))
                advance(trials)

    @property
    def has_doubts(self) -> bool:
        return any(doubted for _, doubted, _ in self._cells.values())

    @cached_property
    def _cells(self) -> dict[tuple[int, ...], tuple[int, tuple[int, ...], tuple[int, ...]]]:
        """For each stored cell: its number in the study, its doubted columns, and the others."""
        study, layout, since = self.study, self.store.layout, self.store.software
        names, outputs = layout.outputs.names(), Outputs.of(study)
        held = {i: each for i, each in enumerate(study.columns) if outputs.name(each) in names}
        places = {
            axis: {label_key(label): index for index, label in enumerate(labels)}
            for axis, labels in study.axes.items()
        }
        verdicts: dict[int, bool] = {}

        def is_known(kind: Kind) -> bool:
            if id(kind) not in verdicts:  # cells share their kinds
                verdicts[id(kind)] = all(is_unchanged(part, since) for part in kind.with_parts())
            return verdicts[id(kind)]

        cells = {}
        for cell in np.ndindex(layout.shape):
            at = {axis: layout.axes[axis][i] for axis, i in zip(layout.axes, cell, strict=True)}
            position = [places[axis][label_key(at[axis])] for axis in study.axes]
            number = int(np.ravel_multi_index(position, study.sweep.shape)) if position else 0
            known = {
                index
                for index, column in held.items()
                if all(map(is_known, _sources(study.cells[number], column)))
            }
            cells[cell] = number, tuple(sorted(held.keys() - known)), tuple(sorted(known))
        return cells

    def _tasks(self) -> Iterator[_Audit]:
        layout = self.store.layout
        lost = {layout.chunk_key("done", block) for block in self.broken}
        for block in layout.blocks(None if self.has_doubts else 1):
            if layout.chunk_key("done", block) in lost:
                continue
            shares, length = [], len(block.trials)
            for cell in np.ndindex(block.shape[:-1]):
                in_store = tuple(cut.start + i for cut, i in zip(block.cells, cell, strict=True))
                number, doubted, known = self._cells[in_store]
                if doubted:
                    shares.append(_Share(cell, number, doubted, length))
                if known and not block.trials.start:
                    shares.append(_Share(cell, number, known, min(length, SPOT_TRIALS)))
            if shares:
                yield _Audit(block, shares)

    def _explain(self, mismatches: dict[Name, _Mismatch]) -> str:
        store, points = self.store, list(self.study.sweep.points())
        then, now, lines, remedies = store.software, software(), [], []
        for (variable, *labels), found in mismatches.items():
            along = list(zip(store.layout.outputs.dims(variable), labels, strict=True))
            what = ", ".join([*(f"{dim} `{label}`" for dim, label in along), variable])
            where = self.study.sweep.describe(points[found.number])
            lines.append(
                f"{what}: was {found.stored:.6g}, now {found.now:.6g}, in trial {found.trial}"
                + (f" where {where}" if where else "")
            )
            blocks = tuple(f"{LISTS.get(dim)}.{label}." for dim, label in along)
            former = self.leeway.former_defaults.items()
            remedies.append([f"{k}: {json.dumps(v)}" for k, v in former if k.startswith(blocks)])
        writer = "another copy of simlab" if then.release == now.release else "simlab"
        heading = f"holds values of {writer} {then.release}, which this one ({now.release})"
        if then.code == now.code:
            heading = f"holds values of Python {then.python} with {then.libraries}, which this run"
        advice = []
        if self.leeway.unverified_code:
            advice.append(f"Perhaps {' or '.join(self.leeway.unverified_code)} has changed.")
        if all(remedies):
            keys = " and ".join(f"`{each}`" for each in dict.fromkeys(chain(*remedies)))
            advice.append(f"A default has changed. To keep the store's, write {keys} in the spec.")
        advice.append(
            "The store is left as it was, and can still be read. To get this run's values, choose "
            "another --out (in Python, out=)."
        )
        shown = "".join(f"\n  {line}" for line in lines[:MOST_SHOWN])
        return f"{store.location} {heading} computes differently:{shown}\n" + "\n".join(advice)


def agree(stored: np.ndarray, computed: np.ndarray) -> np.ndarray:
    return np.isclose(stored, computed, _RELATIVE, _ABSOLUTE, equal_nan=True)


def _sources(cell: Cell, column: Column) -> Iterator[Kind]:
    """The kinds that have a say in the column's values."""
    places = zip(column.output.dims, column.position, strict=False)  # a vector has one more
    methods = (cell.along(dim)[index] for dim, index in places)
    return filter(None, (column.output, cell.model, cell.setting.prior, *methods))


def _compare(
    location: Location, audit: str, study: Study, task: _Audit
) -> tuple[int, dict[Name, _Mismatch]]:
    """A worker's part. A damaged block is passed over: whoever finds it computes it anew."""
    store = _open(location, audit)
    if (arrays := stored_arrays(store, task.block)) is None:
        return task.trials, {}
    found = (_mismatches(store, study, task.block, share, arrays) for share in task.shares)
    return task.trials, dict(chain(*found))


@lru_cache(maxsize=4)
def _open(location: Location, audit: str) -> Store:
    return Store(location)


def _mismatches(
    store: Store, study: Study, block: Block, share: _Share, arrays: Arrays
) -> Iterator[tuple[Name, _Mismatch]]:
    layout, outputs = store.layout, Outputs.of(study)
    names = {study.columns[index]: outputs.name(study.columns[index]) for index in share.columns}
    for part, state in stretches(arrays, share.cell, share.trials):
        if not state:
            continue
        held = (layout.outputs if state == DONE else layout.earlier[state - 1]).names()
        trials = block.trials[part]
        computed = {
            each: np.empty(len(trials), np.float32) for each in names if names[each] in held
        }
        simulate(study.cells[share.number], trials, computed)
        for column, now in computed.items():
            name = names[column]
            stored = arrays[column.variable][share.cell + layout.outputs.position(name)][part]
            if not (same := agree(stored, now)).all():
                first = int(same.argmin())
                yield name, _Mismatch(share.number, trials[first], stored[first], now[first])
