"""A folder with a file for each sample, from HTSeq, STAR, salmon, kallisto, RSEM and the like."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simlab.errors import InputError, listed, unknown
from simlab.tables.contents import format_of, naming_faults, read_text
from simlab.tables.delimited import split_rows
from simlab.tables.grid import Cells, Grid
from simlab.tables.layout import check_size, fitted
from simlab.tables.numbers import to_numbers
from simlab.tables.sample_sheets import matched

# These programs leave other files beside their counts. Genes come before transcripts.
_PROGRAMS = (
    "*ReadsPerGene.out.tab*",
    "*quant.genes.sf*",
    "*quant.sf*",
    "*abundance.tsv*",
    "*.genes.results*",
    "*.isoforms.results*",
)
_SUFFIXES = (".txt", ".tsv", ".tab", ".csv", ".count", ".counts", ".htseq", ".sf")
_STRANDS = ("unstranded", "forward", "reverse")
_GDC_STRANDS = {"stranded_first": "forward", "stranded_second": "reverse"}
_COUNTS = re.compile(
    r"NumReads|(est|expected|raw|read)?[_. ]?counts?|unstranded|forward|reverse", re.IGNORECASE
)


class _File(NamedTuple):
    genes: list[str]
    columns: dict[str, Cells]
    """Those that hold numbers."""


def read_count_files(folder: Path, sheet: Grid, column: str | None) -> Grid:
    """Those of the samples that the sheet lists."""
    paths = _paths(folder, Path(sheet.source).resolve())
    keys = (matched(list(paths), sheet.texts(key)) for key in range(len(sheet.names)))
    wanted = max(map(sorted, keys), key=len)
    if not wanted:
        found = f"it has {listed(list(paths))}" if paths else "it has no table of counts"
        raise InputError(f"{folder}: no file is named for a sample of {sheet.source}; {found}")
    first, read = _read(paths[wanted[0]]), {}
    counts: list[Cells] = []
    check_size(str(folder), len(first.genes) * len(wanted))
    for name in wanted:
        file = _read(paths[name]) if counts else first
        if file.genes != first.genes:
            raise InputError(f"{paths[name]}: its genes are not those of {wanted[0]}, in order")
        own = _choice(paths[name], file, column)
        read[list(file.columns).index(own)] = f"{own!r} in {name}"
        if len(read) > 1:
            raise InputError(
                f"{folder}: the counts seem to be in different columns, "
                f"{' and '.join(read.values())}; choose one with `count_column`"
            )
        counts.append(file.columns[own].copy())
    places = tuple(f"file {name!r}" for name in wanted)
    notes = []
    if others := sorted(set(paths) - set(wanted)):
        notes.append(f"Left out, as not in {sheet.source}: {listed(others, 10)}.")
    if column is None and len(first.columns) > 1:
        notes.append(
            f"Each file's column {own!r} is read; `count_column` chooses among "
            f"{listed(list(first.columns), 10)}."
        )
    genes, cells, has_counts = tuple(first.genes), np.stack(counts), bool(_COUNTS.fullmatch(own))
    return Grid(
        str(folder), genes, cells, places, tuple(notes), "row", tuple(wanted), None, has_counts
    )


def _paths(folder: Path, sheet: Path) -> dict[str, Path]:
    """By their names below the folder."""
    for pattern in (*(f"**/{each}" for each in _PROGRAMS), "*", "*/*"):
        found = [
            each
            for each in sorted(folder.glob(pattern))
            if format_of(each) in (*_SUFFIXES, ".results") and each.resolve() != sheet
        ]
        if len(found) > 1:
            break
    return {each.relative_to(folder).as_posix(): each for each in found}


def _read(path: Path) -> _File:
    with naming_faults(path):
        rows = split_rows(str(path), read_text(path))
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    if len(rows) < 2 or len(rows[0].cells) < 2:
        raise InputError(f"{path}: needs a row for each gene, with its name and its count")
    first = rows[0].cells.tolist()
    has_header = first[0] == "Geneid" or np.isnan(to_numbers(rows[0].cells[1:])).all()
    cells = np.stack([fitted(str(path), row, len(first)) for row in rows[int(has_header) :]])
    genes = cells[:, 0].tolist()
    names = [_GDC_STRANDS.get(name, name) for name in first]
    if not has_header:
        names = [str(number + 1) for number in range(len(first))]
    if first[0] == "N_unmapped" and len(first) == 4:
        names[1:] = _STRANDS
    elif first[0] == "Geneid" or {"__no_feature", "no_feature"} & set(genes[-5:]):
        names[-1] = "count"  # featureCounts and HTSeq put what else they know before it
    numeric = (each for each in range(1, len(names)) if _has_numbers(cells[:, each]))
    return _File(genes, {names[each]: cells[:, each] for each in numeric})


def _has_numbers(cells: Cells) -> bool:
    return bool(np.isfinite(to_numbers(cells[:200])).any())


def _choice(path: Path, file: _File, column: str | None) -> str:
    names = list(file.columns)
    if column is not None:
        if not (found := [name for name in names if name.casefold() == str(column).casefold()]):
            problem = unknown("column of numbers", column, names)
            raise InputError(f"{path}: {problem}", ("count_column",))
        return found[0]
    if set(_STRANDS) <= set(names):
        return _strand(file)
    measured = [name for name in names if "length" not in name.casefold()]
    found = [name for name in names if _COUNTS.fullmatch(name)] or measured
    if not found:
        raise InputError(f"{path}: has no column of counts")
    if len(found) > 1:
        problem = f"has several columns of numbers; choose one of {listed(found, 10)}"
        raise InputError(f"{path}: {problem} with `count_column`")
    return found[0]


def _strand(file: _File) -> str:
    """A stranded library has nearly all its genes' reads on one strand; another, half on each."""
    is_gene = np.array([not gene.startswith("N_") for gene in file.genes])
    both, *sides = (np.nansum(to_numbers(file.columns[name][is_gene])) for name in _STRANDS)
    is_stranded = max(sides) > max(4 * min(sides), both / 2)
    return _STRANDS[1 + int(np.argmax(sides))] if is_stranded else _STRANDS[0]
