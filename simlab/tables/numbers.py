"""Reading cells as numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from simlab.tables.grid import Cells, Grid, as_text
from simlab.tables.typed import TypedCells

_DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d+([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+−]?\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?")
_TRUTH = {"true": 1.0, "false": 0.0}


def to_numbers(cells: Cells | TypedCells) -> NDArray[np.float64]:
    """One column's values, with NaN for whatever is not a number."""
    if isinstance(cells, TypedCells) and cells.are_numbers:
        return cells.values
    cells = as_text(cells)
    # Python would read the name 1_2 as twelve.
    if not (np.strings.find(cells, "_") >= 0).any():
        with suppress(ValueError):
            return cells.astype(float)
        with suppress(ValueError):  # a wide matrix may have a gap in most of its genes
            gaps = (cells == "") | (cells == "NA") | (cells == "null")
            return np.where(gaps, "nan", cells).astype(float)
    return np.array([_to_number(text) for text in cells.tolist()])


def _to_number(text: str) -> float:
    if "_" in text:
        return np.nan
    try:
        return float(text.replace("−", "-").replace(",", ".", has_decimal_comma(text)))
    except ValueError:
        return _TRUTH.get(text.casefold(), np.nan)


def has_decimal_comma(text: str) -> bool:
    return "," in text and _DECIMAL_COMMA.fullmatch(text) is not None


def has_thousands_separator(text: str) -> bool:
    return _GROUPED.fullmatch(text) is not None


def check_commas(grid: Grid, columns: Sequence[int]) -> None:
    """Refuse these numeric columns unless their commas can only be decimal."""
    cells = grid.cells[:, columns]
    if isinstance(cells, TypedCells) and cells.are_numbers:
        return
    cells = as_text(cells)
    commas = np.strings.find(cells, ",") >= 0
    if not commas.any():
        return
    row, column = np.argwhere(commas)[0]
    points = np.strings.find(cells, ".") >= 0
    if points.any():
        problem = f"has a comma, but {cells[points][0]!r} has a point"
    elif all(map(_MAYBE_THOUSANDS.fullmatch, cells[commas].tolist())):
        problem = "could have a decimal comma or a thousands separator"
    else:
        return
    raise grid.fault(
        row,
        columns[column],
        f"{cells[row, column]!r} {problem}; "
        "save the numbers with a decimal point and no thousands separator",
    )
