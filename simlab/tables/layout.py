"""Finding the header and the data among the rows of a text file or a sheet."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import Literal, NamedTuple

import numpy as np

from simlab.errors import InputError, unknown
from simlab.tables.grid import TEXT, Cells, Grid, as_text, tidy

MOST_CELLS = 50_000_000

Header = Literal["features", "samples", "sheet", "none"]
"""What the first row names: `sheet` is for the columns of a sample sheet. Samples may have any
names, since a sample sheet vouches for them."""

_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average)\W*", re.IGNORECASE)


class Row(NamedTuple):
    number: int
    cells: Cells
    filled: int


def filled_rows(source: str, numbered: Iterable[tuple[int, Sequence[str]]]) -> list[Row]:
    rows, size = [], 0
    for number, texts in numbered:
        size += len(texts)
        check_size(source, size)
        stripped = [*map(str.strip, texts)]
        if filled := len(stripped) - stripped.count(""):
            rows.append(Row(number, np.array(stripped, TEXT), filled))
    return rows


def check_size(source: str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"{source}: more than the limit of {MOST_CELLS:,} cells")


def chosen(source: str, sheet: str | None, names: list[str], fitting: list[str]) -> str:
    """Of a file's tables, the one that is named, or else the only one that fits."""
    if sheet is not None:
        if sheet not in names:
            raise InputError(f"{source}: {unknown('sheet', sheet, names)}", ("sheet",))
        return sheet
    if len(fitting) > 1:
        raise InputError(f"{source}: choose one with `sheet` of {', '.join(map(repr, fitting))}")
    if not fitting:
        raise InputError(f"{source}: the table is empty")
    return fitting[0]


def arrange(source: str, rows: list[Row], header: Header = "features") -> Grid:
    """The grid below any titles and comments, without its empty columns."""
    if not rows:
        raise InputError(f"{source}: the table is empty")
    width = median_high(row.filled for row in rows)
    start = next((index for index, row in enumerate(rows) if _could_head(row, width)), 0)
    first, *body = rows[start:]
    if header == "none":
        body = [first, *body]
        size = min(len(first.cells), median_high(len(row.cells) for row in body))
        names = [str(column + 1) for column in range(size)]
    elif body:
        names = _names(first, body)
    else:
        raise InputError(f"{source}: there is no data below the header in row {first.number}")
    cells = np.stack([fitted(source, row, len(names)) for row in body])
    used = (cells != "").any(axis=0) | ((np.array(names) != "") & (header != "none"))
    for column in np.flatnonzero(used)[1:]:
        if header == "features" and not names[column]:
            raise InputError(
                f"{source}, row {first.number}: column {column + 1} has values but no name; "
                "the table needs one header row that names every column"
            )
    role = "first of the data" if header == "none" else "header"
    grid = Grid(
        source,
        tuple(name for name, keep in zip(names, used, strict=True) if keep),
        cells if used.all() else cells[:, used],
        tuple(f"row {row.number}" for row in body),
        (f"Row {first.number} is the {role}; the rows above it are left out.",) if start else (),
    )
    if header == "features":
        _check_header(grid, first.number)
    _check_last_row(grid)
    return grid


def _could_head(row: Row, width: int) -> bool:
    if row.cells[0].startswith("#"):  # a comment, unless it names every column
        return row.filled == width
    return 2 * row.filled > width or (width == 2 and row.cells[0] == "")


def _names(header: Row, body: list[Row]) -> list[str]:
    names = [tidy(cell) for cell in header.cells.tolist()]
    # R writes no name above its row names.
    if all(len(row.cells) == len(names) + 1 for row in body):
        first_cells = {row.cells[0] for row in body}
        if len(first_cells) == len(body) and any(row.cells[-1] for row in body):
            return ["", *names]
    while not names[-1] and any(len(row.cells) < len(names) for row in body):
        names.pop()
    return names


def fitted(source: str, row: Row, width: int) -> Cells:
    if len(row.cells) == width:
        return row.cells
    if len(row.cells) < width or (row.cells[width:] != "").any():
        start = ", ".join(row.cells[:3].tolist())
        hint = "; put quotes round a value that holds the separator" * (len(row.cells) > width)
        raise InputError(
            f"{source}, row {row.number} ({start:.40}…): the header has {width} fields, "
            f"but this row has {len(row.cells)}{hint}"
        )
    return row.cells[:width]


def _check_header(grid: Grid, number: int) -> None:
    """Distinct whole numbers may be gene numbers. Other numbers are a sample's values."""
    numbers = [name for name in grid.names if re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", name)]
    could_name = all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)
    if 2 * len(numbers) < len(grid.names):
        return
    if not could_name or (as_text(grid.cells) == np.array(grid.names, TEXT)).any(axis=0).all():
        raise InputError(
            f"{grid.source}, row {number}: these are values, such as {numbers[0]}, where the "
            "names of the columns should be; add a header row, with names that are not numbers, "
            "or set `no_header`"
        )


def _check_last_row(grid: Grid) -> None:
    cells = as_text(grid.cells)
    for column, cell in enumerate(cells[-1, :3].tolist()):
        if _SUMMARY.fullmatch(cell) and (cells[:, column] == cell).sum() == 1:
            raise grid.fault(-1, column, f"{cell!r} marks a summary of the data; delete the row")
