"""Missing values: counted and refused, dropped, or kept for imputation."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.features import Features
from simlab.tables.grid import Grid, is_missing
from simlab.tables.identifiers import FEW_COLUMNS
from simlab.tables.table import Table
from simlab.tables.values import Values

Missing = Literal["drop", "impute", "keep"]

_USUAL_CODES = (99, 999, 9999, 99999, -9, -99, -999, -9999)


def refusal(grid: Grid, table: Table, otherwise: str) -> Iterator[InputError]:
    """One fault for all the gaps. `otherwise` is what the user can do but drop them."""
    if (gaps := np.isnan(table.values)).any():
        row, position = np.argwhere(gaps)[0]
        rows = gaps.any(axis=0 if grid.is_transposed else 1).sum()
        yield InputError(
            f"{grid.source}, {grid.rows[row]}, {grid.noun} {table.features[position]!r}: "
            f"the value is missing. Gaps by {grid.noun}: {_counts(table)}. "
            f"Set `missing` to drop, which leaves out {rows:,} of the rows, or {otherwise}"
        )


def with_note_of_gaps(table: Table) -> Table:
    if not table.has_gaps:
        return table
    return table.noting(f"Gaps among the {len(table.values):,} samples: {_counts(table)}.")


def _counts(table: Table) -> str:
    """The emptiest features first."""
    counts = sorted(table.gap_counts.items(), key=lambda each: -each[1])
    return listed([f"{name} ({count:,})" for name, count in counts], 30)


def undeclared_codes(grid: Grid, found: Features) -> Iterator[InputError]:
    """The features in which a usual code for a gap repeats, far outside the other values."""
    numeric = found.numeric
    values = found.table.values[:, numeric]
    # Among thousands of genes, chance gives some a pair of 99s.
    least = 2 if len(numeric) <= 4 * FEW_COLUMNS else 4
    is_code = np.isin(values, _USUAL_CODES)
    for position in np.flatnonzero(is_code.sum(axis=0) >= least):
        own, column = values[:, position], found.columns[numeric[position]]
        others = own[~is_code[:, position] & ~np.isnan(own)]
        codes = [code for code in _USUAL_CODES if (own == code).sum() >= least]
        if far := [code for code in codes if _is_far(code, others)]:
            row, name = int(np.argmax(own == far[0])), grid.names[column]
            yield grid.fault(
                row,
                column,
                f"{' and '.join(map(str, far))} may stand for a gap, in "
                f"{np.isin(own, far).sum():,} samples, since the other values are from "
                f"{others.min():g} to {others.max():g}; set `gap_codes` to "
                f"{','.join(f'{name}={code}' for code in far)} if so, and otherwise to none",
            )


def _is_far(code: int, others: Values) -> bool:
    if len(others) < 5 or (low := others.min()) == (high := others.max()):
        return False
    return bool(max(code - high, low - code) > high - low or code < 0 <= low)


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
    note = f"Features left out, with {fault} ({len(names):,}): {listed(names, 10)}."
    return found._replace(table=table.noting(note)).take(np.flatnonzero(~is_dropped).tolist())
