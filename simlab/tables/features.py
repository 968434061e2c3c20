"""Which columns are features, and whether each holds numbers or categories."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.coding import Levels, told_apart
from simlab.tables.grid import Grid, is_missing
from simlab.tables.identifiers import (
    LONG_NUMBER,
    counts_unassigned_reads,
    is_named_as_id,
    is_split,
    serial_numbers,
)
from simlab.tables.labels import by_value, spelling
from simlab.tables.numbers import check_commas, has_thousands_separator
from simlab.tables.table import Table
from simlab.tables.values import (
    DATE,
    Contents,
    Notation,
    Values,
    as_number,
    is_beyond_limit,
    not_a_number,
)

IDS, _FREE_TEXT = "names of the samples", "free text"
_DATES, _SPLIT = "dates", "a split into training and test"
_UNASSIGNED = "counts of reads that belong to no gene"

# Text is a category if it has no more than the first number of values, or no more than the second
# and three rows for each.
_FEW_LEVELS, _MOST_LEVELS = 6, 64
_REMARKS = re.compile(r"(remark|note|comment|description)s?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|dob|timestamp)([\W_].*)?", re.IGNORECASE)
_NUMBER_WITH_UNIT = re.compile(r"(\W*)\d[\d.,\s]*(\D*)")
_GRADE = re.compile(r"\d+[a-dA-D+]?")


class Features(NamedTuple):
    table: Table
    """With NaN for a gap."""
    columns: list[int]
    """Of each feature, in the grid."""
    left_out: dict[int, str]
    """What each other column was found to hold."""
    faults: list[InputError]

    def take(self, positions: Sequence[int]) -> "Features":
        columns = [self.columns[each] for each in positions]
        return self._replace(table=self.table.take(positions), columns=columns)

    def but(self, **changes: Any) -> "Features":
        """With these fields of the table changed."""
        return self._replace(table=replace(self.table, **changes))

    @property
    def numeric(self) -> list[int]:
        """The positions of those that the file holds as numbers."""
        names = enumerate(self.table.features)
        return [position for position, name in names if name not in self.table.words]


@dataclass(frozen=True)
class StatedColumns:
    """What the user has said of a grid's columns."""

    taken: set[int]
    """The label and the subject, which cannot be named as features."""
    skipped: set[int]
    categorical: set[int]
    notation: Notation

    def read(self, grid: Grid, names: Sequence[str] | None) -> Features:
        """The columns that are named or, by default, all that measure something."""
        wanted = range(len(grid.names)) if names is None else self._named(grid, names)
        columns = [each for each in wanted if each not in self.taken and each not in self.skipped]
        contents = self.notation.read(grid, columns)
        has_words = contents.has_words
        kept, levels, left_out, faults = [], [], {}, []
        for position, column in enumerate(columns):
            is_asked = names is not None or column in self.categorical
            found: str | Levels | None = None
            if not is_asked:
                found = _told_by_name(grid, column, contents.numbers[:, position])
            if not found and (has_words[position] or self._is_coded(grid, column)):
                try:
                    found = self._read_words(grid, column, contents, position, is_asked)
                except InputError as fault:
                    faults.append(fault)
                    continue
            if isinstance(found, str):
                left_out[column] = found
            else:
                kept.append(position)
                levels.append(found)
        if not kept and not faults:
            raise InputError(f"{grid.source}: no {grid.noun} is left to be a feature")
        features = told_apart(grid.names[columns[position]] for position in kept)
        table = Table(
            values=contents.numbers.take(kept, axis=1),
            features=features,
            levels=tuple(each if each and len(each) > 2 else None for each in levels),
            words={name: each for name, each in zip(features, levels, strict=True) if each},
            notation=self.notation,
        )
        read = Features(table, [columns[position] for position in kept], left_out, faults)
        faults += _faults_of_numbers(grid, read, may_hold_ids=names is None)
        return read

    def _named(self, grid: Grid, names: Sequence[str]) -> list[int]:
        columns: dict[int, None] = {}
        for index, name in enumerate(names):
            column = grid.find(name, ("features", index))
            if column in self.taken or column in columns:
                problem = "is listed twice" if column in columns else "is the label or the subject"
                raise InputError(f"{name!r} {problem}", ("features", index))
            columns[column] = None
        return list(columns)

    def _is_coded(self, grid: Grid, column: int) -> bool:
        """Whether the user or the file says that its numbers stand for categories."""
        if column in self.categorical or grid.names[column] not in grid.factors:
            return column in self.categorical
        texts = [text for text in grid.texts(column) if not is_missing(text)]
        are_whole = all(text.isdecimal() for text in texts)
        return are_whole and 2 < len(set(texts)) <= _most_levels(len(texts))

    def _read_words(
        self, grid: Grid, column: int, contents: Contents, position: int, is_asked: bool
    ) -> str | Levels:
        """What the column holds if it is no feature; or its levels, whose numbers it then gets."""
        rows, texts = contents.known(position).tolist(), grid.texts(column)
        numbers, is_word = contents.numbers[:, position], contents.is_word[:, position]
        spelt = {row: texts[row] if is_word[row] else spelling(texts[row]) for row in rows}
        counts = Counter(spelt.values())
        is_coded = self._is_coded(grid, column)
        if not is_coded:
            words = Counter(texts[row] for row in rows if is_word[row])
            if not is_asked and (kind := _dates_or_split(grid.names[column], words, len(rows))):
                return kind
            most = _MOST_LEVELS if is_asked else _most_levels(len(rows))
            has_few = len(counts) <= min(most, len(rows) - 1)
            if _are_measurements(numbers, words, counts) or (is_asked and not has_few):
                raise not_a_number(grid, int(is_word.argmax()), column)
            if not has_few:
                return IDS if len(counts) >= len(texts) - len(texts) // 10 else _FREE_TEXT
        shown = [spelt.get(row, "") for row in range(len(texts))]
        grid.refuse_near_misses(column, shown, among=dict(counts.most_common()))
        levels = sorted(counts, key=by_value if is_coded else str)
        places = {level: place for place, level in enumerate(levels)}
        numbers[rows] = [places[word] for word in spelt.values()]
        return tuple(levels)


def _most_levels(rows: int) -> int:
    return min(max(rows // 3, _FEW_LEVELS), _MOST_LEVELS)


def _told_by_name(grid: Grid, column: int, numbers: Values) -> str | None:
    if is_named_as_id(grid, column, numbers):
        return IDS
    if counts_unassigned_reads(grid, column):
        return _UNASSIGNED
    if _DATE_NAME.fullmatch(grid.names[column]):  # as 20240131, or as Excel's count of days
        known = numbers[~np.isnan(numbers)]
        return _DATES if len(known) and known.min() >= LONG_NUMBER else None
    return None


def _dates_or_split(name: str, words: Counter[str], known: int) -> str | None:
    if 2 * sum(count for word, count in words.items() if DATE.fullmatch(word)) > known:
        return _DATES
    if words.total() == known and _REMARKS.fullmatch(name):
        return _FREE_TEXT
    return _SPLIT if words.total() == known and is_split(words) else None


def _are_measurements(numbers: Values, words: Counter[str], counts: Counter[str]) -> bool:
    """Whether the words of a column are numbers that were mistyped, or stand in for numbers."""
    numbers = numbers[~np.isnan(numbers)]
    if not np.isnan([*map(as_number, islice(words, _MOST_LEVELS))]).all():  # too large
        return True
    # Fractions among the text are measurements whose neighbours are misspelt, as (0.5) for −0.5.
    if (numbers % 1).any() or any(map(has_thousands_separator, words)):
        return True
    if len(numbers) and (len(numbers) >= words.total() or all(map(is_beyond_limit, words))):
        are_grades = all(map(_GRADE.fullmatch, counts)) and len(counts) <= 2 * _FEW_LEVELS
        return not (are_grades and min(words.values()) > 1)
    units = Counter(unit.groups() for unit in map(_NUMBER_WITH_UNIT.fullmatch, words) if unit)
    has_many = len(counts) > _FEW_LEVELS or len(counts) == counts.total()
    return has_many and 2 * (max(units.values(), default=0) + len(counts) - len(words)) > len(
        counts
    )


def _faults_of_numbers(grid: Grid, found: Features, may_hold_ids: bool) -> Iterator[InputError]:
    numeric = found.numeric
    columns = [found.columns[each] for each in numeric]
    try:
        check_commas(grid, columns)
    except InputError as fault:
        yield fault
    if may_hold_ids and not (grid.is_transposed and grid.sheet):
        yield from serial_numbers(grid, columns, found.table.values[:, numeric])


def notes_on(grid: Grid, found: Features) -> tuple[str, ...]:
    """The notes so far, and how the columns were read."""
    table, notes = found.table, []
    by_kind = defaultdict(list)
    for column, kind in sorted(found.left_out.items()):
        if grid.names[column]:
            by_kind[kind].append(grid.names[column])
    if by_kind:
        kinds = "; as ".join(f"{kind}: {listed(names, 30)}" for kind, names in by_kind.items())
        advice = " To use one, list it under `features` or `categorical`."
        notes.append(f"Left out, as {kinds}.{advice * (set(by_kind) != {_UNASSIGNED})}")
    words = table.words.items()
    if pairs := [f"{name} ({each[0]} 0, {each[1]} 1)" for name, each in words if len(each) == 2]:
        notes.append(f"Read as 0 and 1: {listed(pairs, 10)}.")
    if many := [f"{name} ({len(each)} values)" for name, each in words if len(each) > 2]:
        notes.append(f"Read as categories: {listed(many, 10)}.")
    return *grid.notes, *table.notes, *notes


def with_note_of_codes(table: Table) -> Table:
    """A few small whole numbers may stand for categories, whose order means nothing."""
    values = np.nan_to_num(table.values)
    is_small = ((values % 1 == 0) & (values >= 0) & (values <= 2 * _FEW_LEVELS)).all(axis=0)
    ranked = np.sort(table.values[:, is_small], axis=0)
    distinct = 1 + (np.diff(ranked, axis=0) > 0).sum(axis=0)
    coded = np.flatnonzero(is_small)[(distinct > 2) & (3 * distinct <= len(values))]
    names = [table.features[each] for each in coded if table.levels[each] is None]
    if not names or table.are_counts:
        return table
    return table.noting(
        f"Read as numbers, though they may be codes: {listed(names, 10)}. "
        "List any that stand for categories under `categorical`."
    )
