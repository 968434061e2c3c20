"""Sets of columns, numbered in lexicographic order so that a task can start anywhere.

A set is a row of rising column numbers. Its *stem* is all but its last column, and the sets that
share a stem are scored together.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints


def count_stems(columns: int, size: int) -> int:
    return comb(columns - 1, size - 1)


def stems_at(columns: int, size: int, numbers: range) -> Ints:
    """(len(numbers), size − 1): these stems of the sets of `size` among `columns`."""
    # Counted from the end, a stem's number is Σ C(columns − 2 − cᵢ, size − 1 − i).
    rest = count_stems(columns, size) - 1 - np.arange(numbers.start, numbers.stop)
    stems = np.empty((len(numbers), size - 1), np.int64)
    for place in range(size - 1):
        binomials = _binomials(columns - 1, size - 1 - place)
        from_end = np.searchsorted(binomials, rest, side="right") - 1
        rest -= binomials[from_end]
        stems[:, place] = columns - 2 - from_end
    return stems


@lru_cache(maxsize=32)
def _binomials(stop: int, k: int) -> Ints:
    return np.array([comb(n, k) for n in range(stop)], np.int64)


def first_endings(stems: Ints) -> Ints:
    """The lowest column that can complete each stem."""
    return stems.max(axis=1, initial=-1) + 1


def complete(stems: Ints, columns: int) -> Ints:
    """Every set that begins with one of the stems, in order."""
    stem, ending = np.nonzero(np.arange(columns) >= first_endings(stems)[:, None])
    return np.column_stack([stems[stem], ending])


@dataclass(frozen=True)
class Ranking:
    """Sets by rising error. Equal errors are in lexicographic order, however the work was split."""

    sets: Ints
    errors: Floats

    @classmethod
    def of(cls, sets: Ints, errors: Floats, top: int) -> "Ranking":
        if len(errors) > top:
            contenders = ~(errors > np.partition(errors, top - 1)[top - 1])  # NaN sorts last
            sets, errors = sets[contenders], errors[contenders]
        order = np.lexsort((*sets.T[::-1], errors))[:top]
        return cls(sets[order], errors[order])

    @classmethod
    def empty(cls, size: int) -> "Ranking":
        return cls(np.empty((0, size), np.int64), np.empty(0))

    def merged(self, other: "Ranking", top: int) -> "Ranking":
        sets = np.concatenate([self.sets, other.sets])
        return self.of(sets, np.concatenate([self.errors, other.errors]), top)
