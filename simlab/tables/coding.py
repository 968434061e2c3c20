"""How a table's values were made from its file, so that new samples can be read alike."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from simlab.errors import InputError, listed, unknown
from simlab.tables.grid import Grid
from simlab.tables.labels import spelling
from simlab.tables.numbers import check_commas
from simlab.tables.samples import read_samples
from simlab.tables.values import Notation, Values, not_a_number, refuse

Levels = tuple[str, ...]
Transform = Literal["log2", "log_cpm"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Coding:
    """All that a table knows of its columns, and nothing of its rows."""

    features: tuple[str, ...]
    levels: tuple[Levels | None, ...]
    """The names of each feature's categories; None where it is a number."""
    classes: tuple[str, ...] = ()
    """The label of each class, as the table spells it."""
    words: Mapping[str, Levels] = field(default_factory=dict)
    """The features whose values are places among these words. Two words are the numbers 0 and 1."""
    notation: Notation = field(default_factory=Notation)
    transform: Transform | None = None
    counted: tuple[str, ...] = ()
    """Under `log_cpm`, the genes whose counts make up a sample's total."""
    cuts: Mapping[str, Values] = field(default_factory=dict)
    """The features that were split into levels. A value on a cut goes below it."""
    is_discrete: bool = False
    """Whether it was discretized, so that each combination of levels is a bin."""

    @property
    def level_counts(self) -> tuple[int, ...]:
        """Each feature's number of categories, or 0 for a number, if any is categorical."""
        return tuple(len(each or ()) for each in self.levels) if any(self.levels) else ()

    def values_of(self, X: Any, needed: Sequence[int] | None = None) -> Values:
        """(samples, features) of a DataFrame or an array, with NaN for a gap.

        The features at other positions than those `needed` may be absent, and are 0.
        """
        import pandas as pd

        positions = list(range(len(self.features)) if needed is None else needed)
        names = [self.features[position] for position in positions]
        frame = X if isinstance(X, pd.DataFrame) else self._named(pd.DataFrame(X), names)
        values = np.zeros((len(frame), len(self.features)))
        grid, _ = read_samples(frame, None, None, (), False, False, None)
        values[:, positions] = self.code(grid, names)
        return values

    def code(self, grid: Grid, names: Sequence[str]) -> Values:
        """These features of a grid's samples."""
        places = _columns_named(grid, list(dict.fromkeys((*names, *self.counted))))
        columns = list(places.values())
        contents, faults = self.notation.read(grid, columns), []
        values, has_words = contents.numbers, contents.has_words
        for position, (name, column) in enumerate(places.items()):
            try:
                if name in self.words:
                    rows = contents.known(position)
                    values[rows, position] = _places(grid, rows.tolist(), column, self.words[name])
                elif has_words[position]:
                    raise not_a_number(grid, int(contents.is_word[:, position].argmax()), column)
            except InputError as fault:
                faults.append(fault)
        refuse(faults)
        numeric = [position for position, name in enumerate(places) if name not in self.words]
        check_commas(grid, [columns[position] for position in numeric])
        if self.transform:
            counted = set(self.counted)
            genes = [position for position, name in enumerate(places) if name in counted]
            values = in_logarithms(grid, columns, values, numeric, values[:, genes])
        for position, name in enumerate(names):
            if name in self.cuts:
                values[:, position] = levels_of(values[:, position], self.cuts[name])
        return values[:, : len(names)]

    def _named(self, frame: Any, needed: Sequence[str]) -> Any:
        for names in (self.features, self.counted, needed):
            if len(names) == frame.shape[1]:
                return frame.set_axis(list(names), axis=1)
        raise InputError(
            f"X has {frame.shape[1]:,} features, but the classifier was trained on "
            f"{len(self.features):,}; give a DataFrame, whose names tell which is which"
        )


def in_logarithms(
    grid: Grid, columns: Sequence[int], values: Values, numeric: list[int], counts: Values
) -> Values:
    """log2(x + 1) of the `numeric` positions; per million of the `counts`, if there are any."""
    if (is_negative := values < 0).any():
        row, position = np.argwhere(is_negative)[0]
        raise grid.fault(
            row,
            columns[position],
            f"{values[row, position]:g} is negative, which no count or intensity is; "
            "if these are logarithms already, leave out `transform`",
        )
    scaled, values = values[:, numeric], values.copy()
    if counts.size:
        # The layout sets the order of the sum, whose last bit reaches a study's seeds.
        if not (totals := np.nansum(np.asfortranarray(counts), axis=1)).all():
            problem = "every count is 0, so it has no counts per million; leave the sample out"
            raise InputError(f"{grid.source}, {grid.rows[totals.argmin()]}: {problem}")
        scaled = scaled / totals[:, None] * 1e6
    values[:, numeric] = np.log2(1 + scaled)
    return values


def levels_of(values: Values, cuts: Values) -> Values:
    return np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))


def told_apart(names: Iterable[str]) -> tuple[str, ...]:
    """Several probes often carry one gene's name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(distinct)


def _columns_named(grid: Grid, names: Sequence[str]) -> dict[str, int]:
    exact = {name: column for column, name in enumerate(told_apart(grid.names))}
    found = {name: [exact[name]] if name in exact else grid.matches(name) for name in names}
    if absent := [name for name in names if len(found[name]) != 1]:
        raise InputError(f"{grid.source}: the samples lack the features {listed(absent, 20)}")
    return {name: columns[0] for name, columns in found.items()}


def _places(grid: Grid, rows: list[int], column: int, words: Levels) -> list[int]:
    texts = grid.texts(column)
    exact = {spelling(word): place for place, word in enumerate(words)}
    places = {word.casefold(): place for word, place in exact.items()} | exact
    found = []
    for row in rows:
        word = spelling(texts[row])
        if (place := places.get(word, places.get(word.casefold()))) is None:
            problem = f"{unknown('value', word, words)} (to read it as a gap, use `gap_codes`)"
            raise grid.fault(row, column, problem)
        found.append(place)
    return found
