"""Logarithms of intensities and of counts. Each looks at one sample alone, so none can leak."""

from dataclasses import replace

import numpy as np

from simlab.errors import InputError
from simlab.tables.features import Features
from simlab.tables.grid import Grid
from simlab.tables.recipe import transformed
from simlab.tables.table import Table


def in_logarithms(grid: Grid, found: Features, library: Features | None) -> Table:
    """log2(x + 1); of counts per million, if a `library` has the counts that make up the total."""
    table, totals, counted = found.table, None, []
    if library:
        genes = _numeric(grid, library)
        totals = np.nansum(library.table.values[:, genes], axis=1)
        counted = [library.table.features[gene] for gene in genes]
        if not totals.all():
            problem = "every count is 0, so it has no counts per million; leave the sample out"
            raise InputError(f"{grid.source}, {grid.rows[totals.argmin()]}: {problem}")
    values, numeric = table.values.copy(), _numeric(grid, found)
    values[:, numeric] = transformed(values[:, numeric], totals)
    recipe = replace(
        table.recipe, transform="log_cpm" if library else "log2", counted=tuple(counted)
    )
    return replace(table, values=values, recipe=recipe)


def _numeric(grid: Grid, found: Features) -> list[int]:
    """The features that are numbers, once it is sure that none is negative."""
    if (is_negative := found.table.values < 0).any():
        row, position = np.argwhere(is_negative)[0]
        raise grid.fault(
            row,
            found.columns[position],
            f"{found.table.values[row, position]:g} is negative, which no count or intensity is; "
            "if these are logarithms already, leave out `transform`",
        )
    return [position for position, levels in enumerate(found.table.levels) if levels is None]
