"""Expression matrices whose format says where the samples are: GEO, GCT and featureCounts."""

from dataclasses import replace

import numpy as np

from simlab.errors import InputError
from simlab.tables.grid import TEXT, Grid, tidy
from simlab.tables.layout import Header, Row, arrange, fitted

_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FEATURE_COUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]


def expression_matrix(source: str, rows: list[Row], header: Header) -> Grid | None:
    """With samples in rows; or None if the rows are in none of these formats."""
    if any(row.cells[0] == "!Sample_geo_accession" for row in rows[:1000]):
        return _series_sheet(source, rows) if header == "sheet" else _series_matrix(source, rows)
    if rows and rows[0].cells[0] in ("#1.2", "#1.3"):
        return _gct(source, rows)
    for start, row in enumerate(rows[:2]):
        if row.cells[: len(_FEATURE_COUNTS)].tolist() == _FEATURE_COUNTS:
            grid = arrange(source, rows[start:], "samples")
            return replace(_less_annotations(grid, len(_FEATURE_COUNTS)), has_counts=True)
    return None


def _series_sheet(source: str, rows: list[Row]) -> Grid:
    """A row for each sample of a GEO series, and a column for each field and characteristic."""
    fields = [row for row in rows if row.cells[0].startswith("!Sample_")]
    accessions = next(row for row in fields if row.cells[0] == "!Sample_geo_accession")
    count = accessions.filled - 1
    columns: dict[str, list[str]] = {}
    traits: dict[str, list[str]] = {}
    for row in fields:
        field = row.cells[0].removeprefix("!Sample_")
        for sample, cell in enumerate(fitted(source, row, count + 1)[1:].tolist()):
            holder, name, value = columns, field, cell
            # Where a sample lacks a characteristic its later ones move up, so each cell is named.
            if field.startswith("characteristics") and ":" in cell:
                holder, (name, value) = traits, (part.strip() for part in cell.split(":", 1))
            if value:
                _first_free(holder, tidy(name), sample, count)[sample] = value
    # The study's own `status` or `type` is meant, and not GEO's release date or kind of molecule.
    taken = {name.casefold() for name in traits}
    names = [f"Sample_{name}" if name.casefold() in taken else name for name in columns]
    samples = tuple(accessions.cells[1 : count + 1].tolist())
    cells = np.array([*columns.values(), *traits.values()], TEXT).T
    places = tuple(f"sample {name!r}" for name in samples)
    return Grid(source, (*names, *traits), cells, places, samples=samples)


def _first_free(columns: dict[str, list[str]], name: str, sample: int, count: int) -> list[str]:
    """A field that a sample has twice gets a second column, `name (2)`."""
    key, number = name, 1
    while columns.setdefault(key, [""] * count)[sample]:
        number += 1
        key = f"{name} ({number})"
    return columns[key]


def _series_matrix(source: str, rows: list[Row]) -> Grid:
    marks = {row.cells[0]: place for place, row in enumerate(rows)}
    if _GEO_BEGIN not in marks or _GEO_END not in marks:
        raise InputError(f"{source}: ends before {_GEO_END}, so it was cut short")
    table = rows[marks[_GEO_BEGIN] + 1 : marks[_GEO_END]]
    if len(table) < 2:
        raise InputError(
            f"{source}: this series matrix has no values, as is usual for sequencing; "
            "read the series' supplementary table of counts, and give this file as `labels`"
        )
    grid, sheet = arrange(source, table, "samples").transposed(), _series_sheet(source, rows)
    if grid.samples != sheet.samples:
        raise InputError(
            f"{source}, row {table[0].number}: these are not the samples of the row "
            "!Sample_geo_accession, in its order; give the file as `labels` to a plain table"
        )
    return replace(grid, sheet=sheet)


def _gct(source: str, rows: list[Row]) -> Grid:
    """Version 1.3 may have several annotations of the genes, and rows that describe the samples."""
    sizes = [cell for row in rows[1:2] for cell in " ".join(row.cells.tolist()).split()]
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(f"{source}, row 2: must give the numbers of genes and of samples")
    genes, samples, annotations, fields = [*map(int, sizes), 1, 0][:4]
    grid = arrange(source, rows[2:], "samples")
    found = len(grid.rows) - fields, len(grid.names) - annotations - 1
    if found != (genes, samples):
        raise InputError(
            f"{source}, row {rows[1].number}: states {genes:,} genes and {samples:,} samples, "
            f"but the file has {found[0]:,} and {found[1]:,}; correct it, unless it was cut short"
        )
    sheet = grid.take_rows(range(fields)).transposed(0, annotations + 1) if fields else None
    grid = grid.take_rows(range(fields, fields + genes))
    return replace(_less_annotations(grid, annotations + 1), sheet=sheet)


def _less_annotations(grid: Grid, first_sample: int) -> Grid:
    if names := ", ".join(grid.names[1:first_sample]):
        grid = grid.noting(f"Left out, as annotations of the genes: {names}.")
    return grid.transposed(0, first_sample)
