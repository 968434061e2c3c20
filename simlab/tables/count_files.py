"""A folder with a file of counts for each sample, as HTSeq and STAR write them."""

from pathlib import Path

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.delimited import format_of, read_rows
from simlab.tables.grid import Cells, Grid
from simlab.tables.layout import check_size, fitted
from simlab.tables.sample_names import matched
from simlab.tables.sources import naming_faults

_SUFFIXES = (".txt", ".tsv", ".tab", ".csv", ".count", ".counts", ".htseq")


def read_count_files(folder: Path, sheet: Grid) -> Grid:
    """Those of the samples that the sheet lists."""
    star = sorted(folder.glob("**/*ReadsPerGene.out.tab*"))
    paths = star or sorted(each for each in folder.iterdir() if format_of(each) in _SUFFIXES)
    files = {each.relative_to(folder).as_posix(): each for each in paths}
    files = {name: path for name, path in files.items() if path != Path(sheet.source)}
    keys = (matched(list(files), sheet.texts(key)) for key in range(len(sheet.names)))
    best = max(keys, key=len)
    wanted = sorted(best)
    if not wanted:
        found = f"it has {listed(list(files))}" if files else "it has no table of counts"
        raise InputError(f"{folder}: no file is named for a sample of {sheet.source}; {found}")
    genes, columns = _counts(files[wanted[0]])[0], []
    check_size(str(folder), len(genes) * len(wanted))
    for name in wanted:
        own_genes, counts = _counts(files[name])
        if own_genes != genes:
            raise InputError(f"{files[name]}: its genes are not those of {wanted[0]}, in order")
        columns.append(counts)
    places = tuple(f"file {name!r}" for name in wanted)
    grid = Grid(str(folder), tuple(genes), np.stack(columns), places, (), "row", tuple(wanted))
    if others := sorted(set(files) - set(wanted)):
        grid = grid.noting(f"Left out, as not in {sheet.source}: {listed(others, 10)}.")
    return grid.noting("The counts are STAR's unstranded ones.") if star else grid


def _counts(path: Path) -> tuple[list[str], Cells]:
    """The genes, and the column after them; or, under a header, the unstranded or last one."""
    with naming_faults(path):
        rows = [row for row in read_rows(path) if not row.cells[0].startswith("#")]
    if len(rows) < 2 or len(rows[0].cells) < 2:
        raise InputError(f"{path}: needs a row for each gene, with its name and its count")
    first, column = rows[0].cells.tolist(), 1
    if not first[-1][:1].isdecimal() or first[0] == "Geneid":
        rows, column = rows[1:], first.index("unstranded") if "unstranded" in first else -1
    elif not first[1][:1].isdecimal():  # HTSeq puts any other attributes before the count
        column = -1
    cells = np.stack([fitted(str(path), row, len(first)) for row in rows])
    return cells[:, 0].tolist(), cells[:, column]
