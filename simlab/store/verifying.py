"""Finding damaged and missing chunks."""

from collections.abc import Iterator
from typing import NamedTuple

from simlab.progress import progress
from simlab.store import building
from simlab.store.layout import Block
from simlab.store.store import INHERITED, DamagedChunkError, Store


class Fault(NamedTuple):
    chunk: str
    problem: str


def verify(store: Store, read_values: bool = True) -> list[Fault]:
    """Check every block, and erase those at fault so that the next run computes them again."""
    layout = store.layout
    was_finished = store.record["finished"] and store.spec["precision"] is None
    expected = store.spec["trials"] if was_finished else 0
    faults = []
    with progress("checking the store", sum(1 for _ in layout.blocks()), unit="blocks") as advance:
        for block in layout.blocks():
            if found := list(_faults(store, block, read_values, block.trials.start < expected)):
                store.update_record(finished=False)
                erase(store, block)
                faults += found
            advance(1)
    if read_values and not _distributions_are_whole(store):
        building.mend_distributions(store)
        faults.append(Fault("distribution", "damaged, and written again"))
    return faults


def erase(store: Store, block: Block) -> None:
    for name in reversed(store.array_names):
        store.location.delete(store.layout.chunk_key(name, block))


def _faults(store: Store, block: Block, read_values: bool, is_expected: bool) -> Iterator[Fault]:
    keys = {name: store.layout.chunk_key(name, block) for name in store.array_names}
    present = [name for name, key in keys.items() if store.location.has(key)]
    holds_results = False
    for name in present:
        is_flag = name in ("done", INHERITED)
        if is_flag or read_values:
            try:
                values = store.read(name, block.index)
                holds_results |= is_flag and bool(values.any())
            except DamagedChunkError:
                yield Fault(keys[name], "damaged")
    required = [*store.layout.outputs.variables] if holds_results or is_expected else []
    for name in required + ["done"] * is_expected:
        if name not in present:
            yield Fault(keys[name], "missing")


def _distributions_are_whole(store: Store) -> bool:
    if store.spec["samples_per_distribution"] == 1:
        return True
    (step,) = store.array("distribution").chunks
    starts = range(0, store.layout.length, step)
    try:
        return all(store.read("distribution", slice(at, at + step)).min() >= 0 for at in starts)
    except DamagedChunkError:
        return False
