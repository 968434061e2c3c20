"""A table that has passed every check."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError, listed
from simlab.tables.recipe import Recipe, levels_of

Levels = tuple[str, ...]
Discretize = Literal[2, 3, "distinct"]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Samples in rows. Two tables are equal if their values and labels are."""

    values: NDArray[np.float64]
    """(samples, features). A discrete feature holds its level numbers, from 0.

    All are finite, but for gaps that are to be imputed, which are NaN.
    """
    features: tuple[str, ...]
    levels: tuple[Levels | None, ...]
    """The names of each feature's levels; None where it is continuous."""
    labels: NDArray[Any] | None = None
    """Booleans, true for class 1; or uint8, if there are more than two classes."""
    classes: tuple[str, ...] = ()
    """The label of each class, as the table spells it."""
    notes: tuple[str, ...] = ()
    """What the reader left out or assumed, for showing to the user."""
    samples: tuple[str, ...] = ()
    """Each sample's name, or else its place in the file."""
    groups: tuple[str, ...] = ()
    """Each sample's subject, if the user named their column."""
    repeated: tuple[str, ...] = ()
    """Otherwise, the columns that look like a subject with several samples."""
    recipe: Recipe = field(default_factory=Recipe)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the values and labels, whatever file and names they came with."""
        shape = self.values.shape, [len(each or ()) for each in self.levels]
        digest = hashlib.sha256(repr(shape).encode())
        digest.update(np.ascontiguousarray(self.values + 0.0, "<f8").data)  # −0 + 0 is 0
        digest.update(b"" if self.labels is None else self.labels.tobytes())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Table of {len(self.values)} samples and {len(self.features)} features>"

    @property
    def is_discrete(self) -> bool:
        return all(self.levels)

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any())

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def with_two_words_as_numbers(self) -> "Table":
        """Text of two values becomes a continuous feature of 0 and 1."""
        words = {name: self.recipe.words.get(name, ()) for name in self.features}
        pairs = {name: each for name, each in words.items() if len(each) == 2}
        if not pairs:
            return self
        levels = (
            None if name in pairs else each for name, each in zip(words, self.levels, strict=True)
        )
        codes = [f"{name} ({zero} 0, {one} 1)" for name, (zero, one) in pairs.items()]
        return replace(self, levels=tuple(levels)).noting(f"Read as 0 and 1: {listed(codes, 10)}.")

    def take(self, columns: Sequence[int]) -> "Table":
        """With only the features at these positions."""
        return replace(
            self,
            values=self.values.take(columns, axis=1),
            features=tuple(self.features[each] for each in columns),
            levels=tuple(self.levels[each] for each in columns),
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
        values, levels, cuts = self.values.copy(), list(self.levels), dict(self.recipe.cuts)
        for column, name in enumerate(self.features):
            if levels[column] is None:
                cuts[name], levels[column] = _split(values[:, column], into)
                values[:, column] = levels_of(values[:, column], cuts[name])
        recipe = replace(self.recipe, cuts=cuts)
        return replace(self, values=values, levels=tuple(levels), recipe=recipe)

    def bins(self) -> tuple[NDArray[np.int32], int]:
        """Each sample's bin, and the number of bins: one for each combination of levels.

        The last feature varies fastest.
        """
        if not self.is_discrete:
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
