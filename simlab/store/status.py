"""How much of a study a store holds."""

import numpy as np

from simlab.science.numerics.arrays import Ints
from simlab.store.inspection import Findings, inspect
from simlab.store.store import Store


def trials_done(store: Store, findings: Findings | None = None) -> Ints:
    """Trials that have been run in each cell, less those that are lost."""
    findings = findings or inspect(store)
    counts = np.zeros(store.layout.shape, np.int64)
    for block in findings.sound:
        counts[block.cell_index] += findings.flags.count(block)
    return counts


def stopped_at_precision(store: Store) -> bool:
    """Whether cells are shorter than the store because they needed no more."""
    return bool(store.record["finished"] and store.spec["precision"])
