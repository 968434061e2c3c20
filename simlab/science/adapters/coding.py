"""Rows of discrete features as bin numbers, however many combinations of levels there are."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from simlab import limits
from simlab.errors import InputError
from simlab.science.numerics.arrays import Floats, Ints

# Past this, the sample counts for nothing beside a prior that weighs every bin.
_MOST_BINS = 10**100


@dataclass(frozen=True)
class RowBins:
    """A bin for each listed row, and a last one that pools all other combinations.

    Empty bins are alike to a rule, and a sum of Dirichlet cells is one, so pooling is exact.
    """

    numbers: dict[tuple[float, ...], int]
    combinations: int

    @classmethod
    def of(cls, X: Floats, levels: ArrayLike | None, every_bin: bool = False) -> "RowBins":
        """`levels` counts each feature's values 0, 1, …; by default its levels are those in X."""
        values = _levels(X, levels)
        combinations = min(math.prod(map(len, values)), _MOST_BINS)
        if every_bin and combinations > limits.BINS:
            raise InputError(f"the levels make more than the limit of {limits.BINS:,} bins")
        rows = product(*values) if every_bin else map(tuple, np.unique(X, axis=0).tolist())
        return cls({row: number for number, row in enumerate(rows)}, combinations)

    @property
    def rows(self) -> Floats:
        return np.array(list(self.numbers), float)

    @property
    def pooled(self) -> int:
        """How many combinations the last bin stands for."""
        return self.combinations - len(self.numbers)

    def bins(self, X: Floats) -> Ints:
        other = len(self.numbers)
        return np.array([self.numbers.get(tuple(row), other) for row in X.tolist()], np.int32)


def _levels(X: Floats, levels: ArrayLike | None) -> list[list[float]] | list[range]:
    if levels is None:
        return [np.unique(column).tolist() for column in X.T]
    counts = np.asarray(levels)
    if counts.dtype.kind not in "iu" or counts.shape not in ((), X.shape[1:]):
        raise InputError(
            f"levels must be a whole number, or one for each of the {X.shape[1]} features, "
            f"not {levels!r}"
        )
    counts = np.broadcast_to(counts, X.shape[1])
    if (wrong := (X % 1 != 0) | (X < 0) | (counts <= X)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"X[{row}, {column}] is {X[row, column]:g}, but with {counts[column]} levels "
            f"it must be a whole number from 0 to {counts[column] - 1}"
        )
    return [range(count) for count in counts.tolist()]
