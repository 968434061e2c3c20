"""Choosing the feature columns, and reading their values."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError, listed
from simlab.tables.grid import Grid, as_text, is_missing
from simlab.tables.identifiers import (
    counts_unassigned_reads,
    is_identifier,
    is_split,
    refuse_serial_numbers,
)
from simlab.tables.numbers import check_commas, has_thousands_separator, to_numbers
from simlab.tables.recipe import Recipe
from simlab.tables.table import Levels, Table

# Squares of anything larger overflow when they are summed.
_LARGEST = 1e150


class Features(NamedTuple):
    table: Table
    """With NaN for a gap."""
    columns: list[int]
    """Of each feature, in the grid."""
    ids: list[int]


def read_features(
    grid: Grid, names: Sequence[str] | None, taken: set[int], skipped: set[int], categorical: bool
) -> Features:
    """The columns that are named or, by default, all but the ids.

    The label and the subject are `taken`, and cannot be named; those that are `skipped` can.
    """
    candidates = range(len(grid.names)) if names is None else _named(grid, taken, names)
    numbers = {
        column: to_numbers(grid.cells[:, column])
        for column in candidates
        if column not in taken and column not in skipped
    }
    unnamed = numbers if names is None else {}
    ids = [each for each in unnamed if is_identifier(grid, each, numbers[each])]
    totals = [each for each in unnamed if counts_unassigned_reads(grid, each)]
    columns = sorted(set(numbers) - {*ids, *totals}) if names is None else list(numbers)
    if not columns:
        raise InputError(f"{grid.source}: no {grid.noun} is left to be a feature")
    values, levels = zip(
        *(_checked(grid, column, numbers[column], categorical) for column in columns), strict=True
    )
    features = _told_apart([grid.names[column] for column in columns])
    notes = [*grid.notes, *(_id_note(grid, column) for column in ids if grid.names[column])]
    if totals:
        unassigned = listed([grid.names[column] for column in totals])
        notes.append(f"Left out, as counts of reads that belong to no gene: {unassigned}.")
    words = {name: each for name, each in zip(features, levels, strict=True) if each}
    table = Table(
        np.column_stack(values), features, levels, notes=tuple(notes), recipe=Recipe(words)
    )
    numeric = [position for position, each in enumerate(levels) if each is None]
    check_commas(grid, [columns[position] for position in numeric])
    if names is None and not (grid.is_transposed and grid.sheet):
        refuse_serial_numbers(grid, [columns[each] for each in numeric], table.values[:, numeric])
    return Features(table, columns, ids)


def _named(grid: Grid, taken: set[int], names: Sequence[str]) -> list[int]:
    columns: dict[int, None] = {}
    for index, name in enumerate(names):
        column = grid.find(name, ("features", index))
        if column in taken or column in columns:
            problem = "is the label or the subject" if column in taken else "is listed twice"
            raise InputError(f"{name!r} {problem}", ("features", index))
        columns[column] = None
    return list(columns)


def _checked(
    grid: Grid, column: int, numbers: NDArray[np.float64], categorical: bool
) -> tuple[NDArray[np.float64], Levels | None]:
    """A column's values, with its levels if it is text. Unless `categorical`, those must be two."""
    good = np.abs(numbers) <= _LARGEST
    if good.all():
        return numbers, None
    gaps = np.zeros_like(good)
    gaps[~good] = [is_missing(text) for text in as_text(grid.cells[~good, column]).tolist()]
    if (good | gaps).all():
        return numbers, None
    texts = grid.texts(column)
    counts = Counter(text for text in texts if not is_missing(text))
    # Fractions among the text are measurements whose neighbours are misspelt, as (0.5) for −0.5.
    is_text = 2 * good.sum() < counts.total() and (numbers[good] % 1 == 0).all()
    is_binary = len(counts) == 2 and not is_split(counts)
    if is_text and len(counts) < counts.total() and (categorical or is_binary):
        grid.refuse_near_misses(column, texts, among=dict(counts.most_common()))
        codes = {level: code for code, level in enumerate(sorted(counts))}
        return np.array([codes.get(text, np.nan) for text in texts], float), tuple(codes)
    row, advice = int(np.argmin(good | gaps)), f"list the {grid.noun} under `exclude`"
    if not np.isnan(numbers[row]):
        problem = f"{texts[row]} is too large to compute with; correct it, or {advice}"
    elif re.fullmatch(r"\d{1,4}([./-])\d{1,2}\1(\d{2}|\d{4})( .*)?", texts[row]):
        problem = f"{texts[row]!r:.60} looks like a date, and is not a plain number; {advice}"
    elif has_thousands_separator(texts[row]):
        problem = f"{texts[row]!r} has a thousands separator; save the numbers without"
    else:
        problem = f"{texts[row]!r:.60} is not a plain number; correct it, or {advice}"
    raise grid.fault(row, column, problem)


def _told_apart(names: list[str]) -> tuple[str, ...]:
    """Several probes often carry one gene's name."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return tuple(distinct)


def _id_note(grid: Grid, column: int) -> str:
    return (
        f"The {grid.noun} {grid.names[column]!r} names or describes the samples; it is no feature."
    )
