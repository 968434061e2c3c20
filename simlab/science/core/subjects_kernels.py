"""From the points of a sample to its subjects. `groups` is each point's subject, (trials, n)."""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, kernel


@kernel
def rarest_labels(groups: Ints, labels: Ints, sizes: Ints, subjects: int) -> Ints:
    """(trials, subjects): of each one's classes, that of the least `sizes`, (classes, trials)."""
    out = np.empty((len(groups), subjects), np.uint8)
    for t in range(len(groups)):
        for i in range(groups.shape[1]):
            out[t, groups[t, i]] = labels[t, i]
        for i in range(groups.shape[1]):
            own, kept = labels[t, i], out[t, groups[t, i]]
            if sizes[own, t] < sizes[kept, t] or (sizes[own, t] == sizes[kept, t] and own < kept):
                out[t, groups[t, i]] = own
    return out


@kernel
def totals(groups: Ints, values: Floats, subjects: int) -> Floats:
    """(trials, subjects, columns) sums of (trials, n, columns) values."""
    trials, n, columns = values.shape
    out = np.zeros((trials, subjects, columns))
    for t in range(trials):
        for i in range(n):
            subject = groups[t, i]
            for column in range(columns):
                out[t, subject, column] += values[t, i, column]
    return out


@kernel
def common_copies(groups: Ints, weights: Ints, subjects: int) -> Ints:
    """(trials, subjects, sets): the greatest common divisor of each subject's weights."""
    trials, n, sets = weights.shape
    out = np.zeros((trials, subjects, sets), np.uint8)
    for t in range(trials):
        for i in range(n):
            subject = groups[t, i]
            for s in range(sets):
                divisor, rest = weights[t, i, s], out[t, subject, s]
                while rest and rest != divisor:
                    divisor, rest = rest, np.uint8(divisor % rest)
                out[t, subject, s] = divisor
    return out
