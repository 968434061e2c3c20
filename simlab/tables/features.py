"""Choosing the feature columns, and reading their values."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.tables.grid import Grid, is_missing
from simlab.tables.identifiers import is_identifier, refuse_serial_numbers
from simlab.tables.numbers import check_commas, has_thousands_separator, to_numbers
from simlab.tables.table import Levels, Table

# Squares of anything larger overflow when they are summed.
_LARGEST = 1e150


def read_features(
    grid: Grid, label: int | None, names: Sequence[str] | None, skipped: set[int], categorical: bool
) -> Table:
    """The columns that are named or, by default, all but the label, the skipped and the ids."""
    candidates = range(len(grid.names)) if names is None else _named(grid, label, names)
    numbers = {
        column: to_numbers(grid.cells[:, column])
        for column in candidates
        if column != label and column not in skipped
    }
    ids = [each for each in numbers if names is None and is_identifier(grid, each, numbers[each])]
    columns = [column for column in numbers if column not in ids]
    if not columns:
        raise InputError(f"{grid.source}: no {grid.noun} is left to be a feature")
    values, levels = zip(
        *(_checked(grid, column, numbers[column], categorical) for column in columns), strict=True
    )
    table = Table(
        np.column_stack(values),
        _told_apart([grid.names[column] for column in columns]),
        levels,
        notes=grid.notes + tuple(_id_note(grid, column) for column in ids if grid.names[column]),
    )
    numeric = [position for position, each in enumerate(levels) if each is None]
    check_commas(grid, [columns[position] for position in numeric])
    if names is None:
        refuse_serial_numbers(grid, [columns[each] for each in numeric], table.values[:, numeric])
    return table


def _named(grid: Grid, label: int | None, names: Sequence[str]) -> list[int]:
    columns: dict[int, None] = {}
    for index, name in enumerate(names):
        column = grid.find(name, ("features", index))
        if column == label or column in columns:
            problem = "is the label" if column == label else "is listed twice"
            raise InputError(f"{name!r} {problem}", ("features", index))
        columns[column] = None
    return list(columns)


def _checked(
    grid: Grid, column: int, numbers: NDArray[np.float64], categorical: bool
) -> tuple[NDArray[np.float64], Levels | None]:
    """A column's values, with its levels if it is categorical."""
    good = np.abs(numbers) <= _LARGEST
    if good.all():
        return numbers, None
    texts = grid.texts(column)
    advice = f"list the {grid.noun} under `exclude`"
    is_text = 2 * good.sum() < sum(not is_missing(text) for text in texts)
    # Fractions among the text are measurements whose neighbours are misspelt, as (0.5) for −0.5.
    is_text = is_text and (numbers[good] % 1 == 0).all()
    if categorical and is_text and len(set(texts)) < len(texts):
        good = np.array([not is_missing(text) for text in texts])
        if good.all():
            grid.refuse_near_misses(column, texts, among=dict(Counter(texts).most_common()))
            levels, codes = np.unique(texts, return_inverse=True)
            return codes.astype(float), tuple(levels.tolist())
    row = int(np.argmin(good))
    if is_missing(texts[row]):
        shown = f" ({texts[row]})" if texts[row] else ""
        problem = f"the value is missing{shown}; fill it in, delete the sample, or {advice}"
    elif not np.isnan(numbers[row]):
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
