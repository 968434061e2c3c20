"""MaxQuant's table of protein groups."""

from dataclasses import replace

import numpy as np

from simlab.errors import InputError, unknown
from simlab.tables.grid import Grid, as_text

_NAMES = ("Protein IDs", "Majority protein IDs")
_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
# From the most processed to the least. Each is followed by a sample's name.
QUANTITIES = (
    "LFQ intensity",
    "Reporter intensity corrected",
    "Reporter intensity",
    "Intensity",
    "iBAQ",
    "MS/MS count",
)
_NO_SAMPLES = ("iBAQ peptides", "Reporter intensity count")


def is_protein_groups(grid: Grid) -> bool:
    return grid.names[0] in _NAMES and any(map(_quantity, grid.names))


def protein_groups(grid: Grid, quantity: str | None) -> Grid:
    """With samples in rows, and only the proteins that are real."""
    kinds = [_quantity(name) for name in grid.names]
    offered = [each for each in QUANTITIES if each in kinds]
    fitting = [each for each in offered if each.casefold() == (quantity or each).casefold()]
    if not fitting:
        problem = unknown("quantity", quantity, offered)
        raise InputError(f"{grid.source}: {problem}", ("count_column",))
    cells, kind = as_text(grid.cells), fitting[0]
    flags = [column for name in _FLAGS for column in grid.matches(name)]
    is_false = (cells[:, flags] == "+").any(axis=1) | np.strings.startswith(cells[:, 0], "REV__")
    is_false |= np.strings.startswith(cells[:, 0], "CON__")
    columns = [0, *(column for column, each in enumerate(kinds) if each == kind)]
    cells, note = cells[:, columns], f"MaxQuant's {kind} is read"
    if kind != "MS/MS count":  # a protein that was not measured has the intensity 0
        cells[(cells == "0") | (cells == "0.0")] = ""
        note += ", with 0 as a gap"
    grid = replace(grid, names=tuple(grid.names[each] for each in columns), cells=cells)
    grid = grid.take_rows(np.flatnonzero(~is_false).tolist()).transposed()
    return grid.noting(
        f"{note}; `count_column` chooses among {', '.join(offered)}. Left out, as decoys, "
        f"contaminants or only identified by site: {is_false.sum():,} of the protein groups."
    )


def _quantity(name: str) -> str | None:
    if name.startswith(_NO_SAMPLES):
        return None
    return next((each for each in QUANTITIES if name.startswith(f"{each} ")), None)
