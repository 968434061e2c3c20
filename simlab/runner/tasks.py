"""What a worker does with one block: keep what is stored, compute the rest, write it whole."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simlab.errors import RunError
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.simulation import Failure, simulate
from simlab.spec.study import Study
from simlab.store.backend import Location
from simlab.store.layout import Block, Outputs
from simlab.store.metadata import FAILURES, INHERITED
from simlab.store.store import Arrays, DamagedChunkError, Store

DONE = -1


class Task(NamedTuple):
    block: Block
    stop: int
    """No trial from here on is wanted."""
    cells: Bools
    """Which of the block's cells are wanted."""
    missing: int
    """Trials to compute."""


class Destination(NamedTuple):
    location: Location
    claim: str


class Receipt(NamedTuple):
    trials: int
    failed: int
    traceback: str | None
    """Of one failure, if there was any."""


def run_task(target: Destination, study: Study, task: Task) -> Receipt:
    store, block = _open(target), task.block
    if (arrays := stored_arrays(store, block)) is None:
        store.check_claim(target.claim)
        store.erase(block)
        arrays = _blank(store, block)
    outputs = store.layout.outputs
    known = [set(), *(earlier.names() for earlier in store.layout.earlier)]
    stop = min(task.stop, block.trials.stop) - block.trials.start
    failed, traceback = 0, None
    for cell, number in np.ndenumerate(store.layout.cell_numbers(block)):
        if not task.cells[cell]:
            continue
        for part, generation in stretches(arrays, cell, stop):
            if generation == DONE:
                continue
            columns = {
                column: arrays[column.variable][(*cell, *column.position, part)]
                for column in study.columns
                if not generation or outputs.name(column) not in known[generation]
            }
            if failures := simulate(study.cells[number], block.trials[part], columns):
                if FAILURES not in arrays:
                    arrays[FAILURES] = store.blank(FAILURES, block)
                failed += _keep(failures, arrays[FAILURES][cell], block, outputs)
                traceback = failures[0].traceback
            arrays["done"][(*cell, part)] = True
    arrays.pop(INHERITED, None)
    store.check_claim(target.claim)
    store.write(block, arrays)
    return Receipt(task.missing, failed, traceback)


@lru_cache(maxsize=4)
def _open(target: Destination) -> Store:
    if target.location.is_empty():
        raise RunError(f"a worker cannot reach {target.location}; every worker must share it")
    store = Store(target.location, read_only=False)
    store.check_claim(target.claim)
    return store


def stored_arrays(store: Store, block: Block) -> Arrays | None:
    """What the block holds already; None if that is damaged."""

    def has(name: str) -> bool:
        return store.location.has(store.layout.chunk_key(name, block))

    if not (has("done") or (store.layout.earlier and has(INHERITED))):
        return _blank(store, block)
    if not all(map(has, store.due_arrays)):
        return None
    try:
        names = [name for name in store.array_names if name != FAILURES or has(name)]
        return {name: store.read(name, block.index) for name in names}
    except DamagedChunkError:
        return None


def _blank(store: Store, block: Block) -> Arrays:
    return {name: store.blank(name, block) for name in (*store.due_arrays, "done")}


def stretches(arrays: Arrays, cell: tuple[int, ...], stop: int) -> Iterator[tuple[slice, int]]:
    """Runs of trials that hold the same columns: `DONE`, or else the generation they inherit."""
    done = arrays["done"][cell][:stop]
    if INHERITED not in arrays and not done.any():
        yield slice(0, stop), 0
        return
    inherited = arrays[INHERITED][cell][:stop].astype(int) if INHERITED in arrays else 0
    state: Ints = np.where(done, DONE, inherited)
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(state)) + 1).tolist(), stop]):
        yield slice(start, end), int(state[start])


def _keep(failures: list[Failure], texts: np.ndarray, block: Block, outputs: Outputs) -> int:
    """Add the failures to a cell's records, and count their trials."""
    by_trial: dict[int, dict[str, str]] = defaultdict(dict)
    for trial, column, traceback in failures:
        name = outputs.name(column)[: 1 + len(column.output.dims)]  # once for a whole vector
        by_trial[trial - block.trials.start][" / ".join(name)] = traceback
    for index, tracebacks in by_trial.items():
        texts[index] = json.dumps(json.loads(texts[index] or "{}") | tracebacks)
    return len(by_trial)
