"""From a user's files to a grid that has a row for each sample, whichever way the file lies."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.contents import format_of, naming_faults, read_text
from simlab.tables.count_files import read_count_files
from simlab.tables.grid import TEXT, Grid, as_text, is_missing, tidy
from simlab.tables.layout import Header
from simlab.tables.numbers import to_numbers, ungrouped
from simlab.tables.proteins import is_protein_groups, protein_groups
from simlab.tables.sample_sheets import joined, oriented_by
from simlab.tables.sources import read_grid


def read_samples(
    source: Any,
    label: str | None,
    labels: Any,
    exclude: Sequence[str],
    genes_in_rows: bool,
    no_header: bool,
    sheet: str | None,
    count_column: str | None = None,
) -> tuple[Grid, set[int]]:
    """The grid, and its excluded columns. The arguments are those of `read_table`."""
    has_sheet = labels is not None and not is_cls(labels)
    about = read_grid(labels, None, label, "sheet") if has_sheet else None
    if isinstance(source, str | os.PathLike) and Path(source).expanduser().is_dir():
        if about is None:
            message = "Is a directory; if it has a file of counts for each sample, give `labels`"
            raise InputError(f"{source}: {message}")
        grid = read_count_files(Path(source).expanduser(), about, count_column)
    else:
        header: Header = "none" if no_header else "samples" if has_sheet else "features"
        grid = read_grid(source, sheet, label if labels is None else None, header)
        if is_protein_groups(grid):
            grid = protein_groups(grid, count_column)
        elif count_column is not None:
            message = "is for a folder with a file for each sample, or MaxQuant's protein groups"
            raise InputError(message, ("count_column",))
    in_order = read_cls(labels, label or "label") if is_cls(labels) else None
    if about:
        grid = oriented_by(grid, about, genes_in_rows, not no_header)
    elif not grid.is_transposed and (genes_in_rows or _has_a_column_a_sample(grid, in_order)):
        grid = _less_annotations(grid.transposed(), None if in_order else label, exclude)
    grid, names = _less_excluded_samples(grid, exclude)
    if about:
        grid = joined(grid, about)
    elif in_order:
        grid = joined_in_order(grid, in_order)
    _refuse_a_row_of_units(grid)
    found = (grid.find_all(name, ("exclude", index)) for index, name in names.items())
    return ungrouped(grid), {column for columns in found for column in columns}


def _has_a_column_a_sample(grid: Grid, in_order: Grid | None) -> bool:
    return in_order is not None and len(grid.rows) != len(in_order.rows) < len(grid.names)


def _less_annotations(grid: Grid, label: str | None, exclude: Sequence[str]) -> Grid:
    """Without the file's columns that are mostly text, and have no label."""
    labelled = grid.matches(label) if label else []
    unlabelled = [
        row
        for row, name in enumerate(grid.samples)
        if all(map(is_missing, as_text(grid.cells[row, labelled]))) and name not in exclude
    ]
    texts = {row for row in unlabelled if np.isnan(to_numbers(grid.cells[row, :200])).mean() > 0.9}
    if not texts or len(texts) == len(grid.rows):
        return grid
    names = listed(list(dict.fromkeys(grid.samples[row] for row in sorted(texts))), 10)
    kept = [row for row in range(len(grid.rows)) if row not in texts]
    return grid.take_rows(kept).noting(f"Left out, as annotations of the genes: {names}.")


def _less_excluded_samples(grid: Grid, exclude: Sequence[str]) -> tuple[Grid, dict[int, str]]:
    """Where each column of the file is a sample, those can be excluded. Also the other names."""
    samples = [name.casefold() for name in grid.samples] if grid.is_transposed else []
    gone = {tidy(name).casefold() for name in exclude} & set(samples)
    if gone:
        grid = grid.take_rows([row for row, name in enumerate(samples) if name not in gone])
        if not grid.rows:
            raise InputError(f"{grid.source}: no column is left to be a sample")
    return grid, {i: name for i, name in enumerate(exclude) if tidy(name).casefold() not in gone}


def _refuse_a_row_of_units(grid: Grid) -> None:
    if grid.is_transposed or len(grid.rows) < 4:
        return
    head = as_text(grid.cells[:4, :50])
    is_number = np.isfinite(to_numbers(head.ravel())).reshape(head.shape)
    above = head[0, is_number[1:].all(axis=0)].tolist()
    words = [text for text in above if not is_missing(text)]
    is_mistyped = len(words) == 1 and any(map(str.isdigit, words[0]))
    if words and 2 * len(words) >= len(above) and not is_number[0].any() and not is_mistyped:
        raise InputError(
            f"{grid.source}, {grid.rows[0]}: has text, such as {words[0]!r:.40}, above the "
            "columns of numbers; if it is a row of units or a second header, delete it"
        )


def is_cls(source: Any) -> bool:
    """A text editor may have added `.txt`."""
    if not isinstance(source, str | os.PathLike):
        return False
    return format_of(Path(re.sub(r"(?i)\.txt$", "", str(source)))) == ".cls"


def read_cls(source: str | os.PathLike[str], label: str) -> Grid:
    """As a sheet with one column."""
    with naming_faults(path := Path(source).expanduser()):
        lines = [re.findall(r'[^\s,;"#]+', line) for line in read_text(path).splitlines()]
    lines = [line for line in lines if line]
    if len(lines) < 3 or len(lines[0]) < 2 or not all(map(str.isdecimal, lines[0])):
        raise InputError(
            f"{path}: a CLS file of classes has three lines: the numbers of samples and classes, "
            "as `8 2 1`; the names of the classes, as `# A B`; and each sample's class"
        )
    sizes, classes, labels = lines[0], lines[1], [each for line in lines[2:] for each in line]
    used = list(dict.fromkeys(labels))
    if (stated := (int(sizes[0]), int(sizes[1]))) != (len(labels), len(used)):
        raise InputError(
            f"{path}: the first line states {stated[0]:,} samples of {stated[1]:,} classes, "
            f"but the third has {len(labels):,} of {len(used):,}"
        )
    notes: tuple[str, ...] = ()
    if set(used) != set(classes) and len(used) == len(classes):
        # GSEA names the labels in order of appearance, and GenePattern by their numbers.
        if all(map(str.isdecimal, used)) and used != sorted(used, key=int):
            notes = (f"{path} does not settle which class is {classes[0]}, so its numbers stay.",)
        elif not set(used) & set(classes):
            labels = [classes[used.index(each)] for each in labels]
    places = tuple(f"sample {number + 1}" for number in range(len(labels)))
    return Grid(str(path), (label,), np.array(labels, TEXT)[:, None], places, notes)


def joined_in_order(grid: Grid, sheet: Grid) -> Grid:
    """`grid` has samples in rows."""
    if len(grid.rows) != len(sheet.rows):
        advice = (
            "`exclude` any others"
            if grid.is_transposed
            else "if genes are rows, set `genes_in_rows`"
        )
        raise InputError(
            f"{sheet.source} has {len(sheet.rows):,} samples, but {grid.source} has "
            f"{len(grid.rows):,}; they are matched in order, so {advice}",
            ("labels",),
        )
    return replace(grid, sheet=sheet, notes=(*grid.notes, *sheet.notes))
