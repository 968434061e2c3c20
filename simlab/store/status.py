"""How much of a study a store holds."""

import numpy as np

from simlab.science.numerics.arrays import Ints
from simlab.store.inspection import Findings, inspect
from simlab.store.store import Store


def trials_done(store: Store, findings: Findings | None = None) -> Ints:
    """Trials that have been run in each cell, less those that are lost."""
    sound = (findings or inspect(store)).done
    counts = np.zeros(store.layout.shape, np.int64)
    for block in map(store.layout.block_of, sound):
        counts[block.cell_index] += np.count_nonzero(store.read("done", block.index), axis=-1)
    return counts


def stopped_at_precision(store: Store) -> bool:
    """Whether cells are shorter than the store because they needed no more."""
    return bool(store.record["finished"] and store.spec["precision"])
