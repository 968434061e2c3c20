"""Missing values: counted and refused, dropped, or kept for imputation."""

from dataclasses import replace
from typing import Literal

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.features import Features
from simlab.tables.grid import Grid, is_missing

Missing = Literal["drop", "impute"]


def refuse_gaps(grid: Grid, found: Features, can_impute: bool) -> None:
    gaps = np.isnan(found.table.values)
    if not gaps.any():
        return
    row, position = np.argwhere(gaps)[0]
    counts = zip(found.table.features, gaps.sum(axis=0).tolist(), strict=True)
    by_column = [f"{name} ({count:,})" for name, count in counts if count]
    rows = gaps.any(axis=0 if grid.is_transposed else 1).sum()
    text = grid.texts(found.columns[position])[row]
    raise grid.fault(
        row,
        found.columns[position],
        f"the value is missing{f' ({text})' if text else ''}. Gaps by {grid.noun}: "
        f"{listed(by_column, 10)}. Set `missing` to drop, which leaves out {rows:,} of the rows"
        + (", or to impute" if can_impute else ", or fill them in"),
    )


def less_unlabelled(grid: Grid, label: str) -> Grid:
    holder = grid.holder_of(label)
    labels = holder.texts(holder.find(label, ("label",)))
    return less_samples(grid, [is_missing(text) for text in labels], "no label")


def less_samples(grid: Grid, is_dropped: list[bool], fault: str) -> Grid:
    dropped = [(grid.samples or grid.rows)[row] for row in np.flatnonzero(is_dropped)]
    if len(dropped) == len(grid.rows):
        raise InputError(f"{grid.source}: every sample has {fault}", ("missing",))
    if not dropped:
        return grid
    kept = grid.take_rows([row for row, gone in enumerate(is_dropped) if not gone])
    return kept.noting(f"Samples left out, with {fault} ({len(dropped):,}): {listed(dropped, 10)}.")


def less_features(grid: Grid, found: Features, any_gap: bool) -> Features:
    """Without the features that have no value or, if `any_gap`, that lack one."""
    table, gaps = found.table, np.isnan(found.table.values)
    is_dropped = gaps.any(axis=0) if any_gap else gaps.all(axis=0)
    fault = "a gap" if any_gap else "no value"
    if is_dropped.all():
        raise InputError(f"{grid.source}: every feature has {fault}", ("missing",))
    if not is_dropped.any():
        return found
    names = [table.features[each] for each in np.flatnonzero(is_dropped)]
    kept = np.flatnonzero(~is_dropped).tolist()
    note = f"Features left out, with {fault} ({len(names):,}): {listed(names, 10)}."
    table = replace(table.take(kept), notes=(*table.notes, note))
    return Features(table, [found.columns[each] for each in kept], found.ids)
