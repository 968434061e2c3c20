"""The histogram rule's held-out mistakes, without a table of counts for every training set."""

import numpy as np

from simlab.science.numerics.arrays import Bools, Ints, kernel
from simlab.science.numerics.vector_memory import load, load_part, store
from simlab.science.numerics.vectors import WIDTH, cast, total

MOST_POINTS = 2**11 - 1  # so that sixteen bits hold every count


@kernel
def held_out(features: Ints, labels: Bools, weights: Ints, bins: int, ties: int) -> Ints:
    """(mistakes and tests, 2, trials), among the points of weight 0 in (trials, n, sets)."""
    trials, n, sets = weights.shape
    found, zero = np.zeros((2, 2, trials), np.int64), cast(0, np.int16)
    leads, times = np.empty((bins, WIDTH), np.int16), np.empty((n, WIDTH), np.int16)
    cells, members, ends = np.empty(n, np.uint32), np.empty(n, np.uint32), np.zeros(3, np.uint64)
    for t in range(trials):
        size = 0
        for label in range(2):
            for i in range(n):
                if labels[t, i] == label:
                    members[size], cells[size] = i, features[t, i]
                    size += 1
            ends[label + 1] = size
        for s in range(0, sets, WIDTH):
            for cell in cells:
                store(leads, cell, zero)
            for label in (0, 1):
                for i in range(ends[label], ends[label + 1]):
                    drawn = cast(load_part(weights, (t, members[i], s), 1), np.int16)
                    store(times, i, drawn)
                    lead = load(leads, cells[i])
                    store(leads, cells[i], lead + drawn if label else lead - drawn)
            for label in (0, 1):
                left_out = called1 = zero
                for i in range(ends[label], ends[label + 1]):
                    out = load(times, i) == 0
                    left_out += out
                    called1 += out & (load(leads, cells[i]) > -ties)
                found[0, label, t] += total(left_out - called1 if label else called1)
                found[1, label, t] += total(left_out)
    return found
