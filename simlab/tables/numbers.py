"""Reading cells as numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from simlab.tables.grid import Cells, Grid, as_text
from simlab.tables.typed import TypedCells

_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[,.]\d{3}")
_GROUPED = re.compile(r"[-+−]?\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?")
_SHOWS_MARK = re.compile(r"[-+−]?(?:\d*|\d{1,3}(?:([,.'’\s])\d{3})+)(?!\1)([,.])\d+")
_CELLS_TRIED, _COLUMNS_TRIED = 5_000, 200
_TRUTH = {"true": 1.0, "false": 0.0}


def to_numbers(cells: Cells | TypedCells) -> NDArray[np.float64]:
    """The values of a column or a block, with NaN for whatever is not a number."""
    if isinstance(cells, TypedCells):
        values, is_left = cells.values.copy(), cells.is_word
    else:
        values, is_left = np.empty(cells.shape), np.ones(cells.shape, bool)
        # What begins with a digit or a minus is nearly always a number that NumPy can read.
        is_plain = (cells > "-") & (cells < ":") & (cells != ".")
        is_plain &= np.strings.find(cells, "_") < 0
        with suppress(ValueError):
            np.copyto(values, cells, "unsafe", where=is_plain)
            is_left = ~is_plain
    if is_left.any():
        values[is_left] = [_to_number(text) for text in as_text(cells[is_left]).tolist()]
    return values


def _to_number(text: str) -> float:
    try:  # Python would read the name 1_2 as twelve
        return np.nan if "_" in text else float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _TRUTH.get(text.casefold(), np.nan)


def has_thousands_separator(text: str) -> bool:
    return _GROUPED.fullmatch(text) is not None


def ungrouped(grid: Grid) -> Grid:
    """Without thousands separators, wherever the table's other numbers show that they are such."""
    if isinstance(cells := grid.cells, TypedCells):
        return grid
    tried = _some_of(cells)  # what these do not show stays as it is, to be refused
    marks = set(map(_decimal_mark, tried)) - {None}
    separators = "'’ \xa0\u202f" + ("," if marks == {"."} else "." if marks == {","} else "")
    decimal = "[.,]" if len(marks) != 1 else re.escape(str(*marks))
    grouped = re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{separators}])\d{{3}}(\1\d{{3}})*({decimal}\d+)?")
    # Beside 2000 or 0.125, the value 1,234 may be a slip of the hand.
    rival = re.compile(rf"[-+−]?(\d{{4,}}({decimal}\d+)?|\d{{1,3}}{decimal}\d{{3}})")
    suspects = np.zeros(cells.shape, bool)
    for separator in filter("".join(tried).__contains__, separators):
        suspects |= np.strings.find(cells, separator) > 0
    changes = {}
    for column in np.flatnonzero(suspects.any(axis=0)).tolist():
        texts = cells[:, column].tolist()
        found = [grouped.fullmatch(text) for text in texts]
        if any(found) and not any(map(rival.fullmatch, texts)):
            pairs = zip(texts, found, strict=True)
            changes[column] = [text.replace(each[1], "") if each else text for text, each in pairs]
    if changes:
        cells = cells.copy()
        cells[:, list(changes)] = np.array(list(changes.values()), cells.dtype).T
    return replace(grid, cells=cells)


def _some_of(cells: Cells) -> list[str]:
    places = np.arange(0, cells.size, cells.size // _CELLS_TRIED | 1)
    return cells[np.unravel_index(places, cells.shape)].tolist()


def _decimal_mark(text: str) -> str | None:
    found = None if _MAYBE_THOUSANDS.fullmatch(text) else _SHOWS_MARK.fullmatch(text)
    return found[2] if found else None


def check_commas(grid: Grid, columns: Sequence[int]) -> None:
    """Refuse these numeric columns unless their commas and points can only be decimal."""
    block = grid.cells[:, columns]
    if isinstance(block, TypedCells) and block.are_numbers:
        return
    cells = as_text(block)
    commas = np.strings.find(cells, ",") >= 0
    if not commas.any() and "." in map(_decimal_mark, _some_of(cells)):
        return
    points = (np.strings.find(cells, ".") >= 0) & (cells != ".")
    if commas.any() and points.any():
        suspects, problem = commas, f"has a comma, but {cells[points][0]!r} has a point"
    else:
        marked, mark = (commas, "comma") if commas.any() else (points, "point")
        suspects = commas if commas.any() else _among_larger_whole_numbers(cells, points)
        if not suspects.any() or not all(map(_MAYBE_THOUSANDS.fullmatch, cells[marked])):
            return
        problem = f"could have a decimal {mark} or a thousands separator"
    row, column = np.argwhere(suspects)[0]
    raise grid.fault(
        row,
        columns[column],
        f"{cells[row, column]!r} {problem}; "
        "save the numbers with a decimal point and no thousands separator",
    )


def _among_larger_whole_numbers(cells: Cells, points: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """As 1.012 is among 509 and 766. A single such number may be the code for a gap."""
    mixed = points.any(axis=0) & np.strings.isdecimal(cells).any(axis=0)
    found = np.zeros_like(points)
    for column in np.flatnonzero(mixed)[:_COLUMNS_TRIED]:
        sizes, has_point = np.abs(to_numbers(cells[:, column])), points[:, column]
        whole = np.unique(sizes[~has_point & (sizes > 2 * sizes[has_point].min())])
        found[:, column] = has_point & (len(whole) > 1 and 100 <= whole[-1] < 1000)
    return found
