"""A table that has passed every check."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.tables.coding import Coding, Levels, levels_of

Discretize = Literal[2, 3, "distinct"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table(Coding):
    """Samples in rows. Two tables are equal if their values, labels and subjects are."""

    values: NDArray[np.float64]
    """(samples, features). A feature with levels holds their numbers, from 0.

    All are finite, but for gaps that were kept, which are NaN.
    """
    labels: NDArray[Any] | None = None
    """Booleans, true for class 1; or uint8, if there are more than two classes."""
    notes: tuple[str, ...] = ()
    """What the reader left out or assumed, for showing to the user."""
    samples: tuple[str, ...] = ()
    """Each sample's name, or else its place in the file."""
    groups: tuple[str, ...] = ()
    """Each sample's subject, if some subject has several."""
    grouped_by: str = ""
    """What shows the subjects, as in "the column 'MRN'"."""
    are_counts: bool = False
    """Whether the values are counts of reads, whole or estimated, and not transformed."""

    @property
    def coding(self) -> Coding:
        return Coding(**{each.name: getattr(self, each.name) for each in fields(Coding)})

    @property
    def subject_numbers(self) -> NDArray[np.int64] | None:
        """From 0, in order of appearance."""
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.groups))}
        return np.array([numbers[name] for name in self.groups]) if self.groups else None

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the values, labels and subjects, whatever file and names they came with."""
        shape = self.values.shape, [len(each or ()) for each in self.levels]
        digest = hashlib.sha256(repr(shape).encode())
        digest.update(np.ascontiguousarray(self.values + 0.0, "<f8").data)  # −0 + 0 is 0
        digest.update(b"" if self.labels is None else self.labels.tobytes())
        if (subjects := self.subject_numbers) is not None:
            digest.update(subjects.astype("<i8").data)
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Table of {len(self.values)} samples and {len(self.features)} features>"

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    @property
    def gap_counts(self) -> dict[str, int]:
        """Of each feature that has gaps."""
        counts = zip(self.features, np.isnan(self.values).sum(axis=0).tolist(), strict=True)
        return {name: count for name, count in counts if count}

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def take(self, columns: Sequence[int]) -> "Table":
        """With only the features at these positions."""
        features = tuple(self.features[each] for each in columns)
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            features=features,
            levels=tuple(self.levels[each] for each in columns),
            words={name: self.words[name] for name in features if name in self.words},
        )

    def top_variance(self, count: int) -> "Table":
        """The features of highest variance, in the table's order. The earlier wins a tie."""
        if not 1 <= count <= len(self.features):
            raise InputError(
                f"must be from 1 to the table's {len(self.features):,} features, not {count:,}",
                ("top_variance",),
            )
        ranking = np.argsort(-np.nanvar(self.values, axis=0), kind="stable")
        return self.take(sorted(ranking[:count]))

    def discretized(self, into: Discretize) -> "Table":
        """With each continuous feature split at its median (2) or its tertiles (3).

        A feature with no more distinct values than that keeps them as its levels, as every
        feature does under "distinct".
        """
        if into not in (2, 3, "distinct"):
            raise InputError(f"must be 2, 3 or `distinct`, not {into!r}", ("discretize",))
        values, levels, cuts = self.values.copy(), list(self.levels), dict(self.cuts)
        for column, name in enumerate(self.features):
            if name in self.words:
                levels[column] = self.words[name]
            elif levels[column] is None:
                cuts[name], levels[column] = _split(values[:, column], into)
                values[:, column] = levels_of(values[:, column], cuts[name])
        return replace(
            self, values=values, levels=tuple(levels), cuts=cuts, is_discrete=True, are_counts=False
        )

    def bins(self) -> tuple[NDArray[np.int32], int]:
        """Each sample's bin, and the number of bins: one for each combination of levels.

        The last feature varies fastest.
        """
        if None in self.levels:
            name = self.features[self.levels.index(None)]
            raise InputError(f"{name!r} is continuous; give `discretize`", ("discretize",))
        sizes = [len(each or ()) for each in self.levels]
        if math.prod(sizes) > limits.BINS:
            raise InputError(
                f"the levels of {len(sizes):,} features make more combinations than the limit of "
                f"{limits.BINS:,} bins; choose fewer with `features` or `top_variance`",
                ("discretize",),
            )
        strides = np.cumprod([1, *sizes[:0:-1]])[::-1]
        return (self.values.astype(np.int64) @ strides).astype(np.int32), math.prod(sizes)


def _split(values: NDArray[np.float64], into: Discretize) -> tuple[NDArray[np.float64], Levels]:
    """The cuts between the levels, and their names."""
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if into == "distinct" or len(distinct) <= into:
        # The middle of two neighbouring floats may round to the upper one.
        cuts = np.minimum(distinct[:-1] / 2 + distinct[1:] / 2, np.nextafter(distinct[1:], -np.inf))
        return cuts, tuple(f"{each:.15g}" for each in distinct)
    # A value on a cut goes below it, so a cut at the maximum would leave its upper side empty.
    quantiles = np.quantile(values, np.arange(1, into) / into, method="lower")
    cuts = np.unique(np.minimum(quantiles, distinct[-2]))
    return cuts, (*(f"≤ {cut:.6g}" for cut in cuts), f"> {cuts[-1]:.6g}")
