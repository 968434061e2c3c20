"""CLS files, which list the classes of a table's samples in order."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simlab.errors import InputError
from simlab.tables.delimited import format_of, read_text
from simlab.tables.grid import TEXT, Grid
from simlab.tables.sources import naming_faults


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
