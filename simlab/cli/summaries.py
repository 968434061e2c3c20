"""Printing a summary: whole for programs, and in short for people."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.left_out import left_out
from simlab.analysis.measures import name_of
from simlab.analysis.pieces import METHOD_DIMS
from simlab.cli.options import Format
from simlab.cli.output import print_records, print_table, printable
from simlab.cli.streams import print
from simlab.reports.records import axes_of, readable_tables, records, with_error, with_their_errors
from simlab.variables import ERROR, METRICS

_BRIEF_ROWS = 12


def print_summary(
    summary: xr.Dataset, format: Format, metrics: Sequence[str] = (), **arrangement: Any
) -> None:
    """Every metric, or some. A table gives each with its standard error, in two parts."""
    if format.is_markup:
        print_markup(summary, format, metric=metrics, **arrangement)
        return
    if format is Format.TABLE and not summary.trials.any() and summary.true_mean.notnull().any():
        summary = summary.drop_vars(["trials", "failed"])  # it is exact
    if metrics:
        summary = with_their_errors(summary, metrics)
    if format is not Format.TABLE:
        print_records(records(summary), format)
        return
    for index, rows in enumerate(readable_tables(summary)):
        print(end="\n" * index)
        print_table(rows)


def print_markup(data: Any, format: Any, **arrangement: Any) -> None:
    """Tables for a paper. The `arrangement` is as in `tabulate`."""
    from simlab.reports.tabulate import tabulate

    print(tabulate(data, format, **arrangement))


def print_brief(summary: xr.Dataset) -> None:
    """The mean true error of each rule and the RMS of each estimator, in a few of the cells."""
    axes = axes_of(summary)
    shown = summary.isel(_spread({axis: summary.sizes[axis] for axis in axes}))
    cells, all_cells = (math.prod(each.sizes[axis] for axis in axes) for each in (shown, summary))
    some = f", in {cells} of {all_cells} cells" if cells < all_cells else ""
    measure = name_of(summary)
    print(f"Mean true {printable(measure)} ± standard error{some}")
    _print_across(shown, "true_mean", axes, "rule")
    for name in summary:
        if name not in METRICS and f"{name}_se" in summary:  # an output of the user's
            print(f"\n{name} ± standard error")
            _print_across(shown, str(name), axes, "rule")
    if "rms" in summary:
        print("\nRMS of each estimate" + ("" if measure == ERROR else f" of {printable(measure)}"))
        if summary.sizes["estimator"] > 5 and cells <= 5:
            _print_down(shown, axes)
        else:
            _print_across(shown.drop_vars("rms_se"), "rms", [*axes, "rule"], "estimator")


def _print_across(summary: xr.Dataset, metric: str, down: list[str], across: str) -> None:
    rows, failed = [], left_out(summary, metric)
    for labels in product(*(summary[dim].values.tolist() for dim in down)):
        at = dict(zip(down, labels, strict=True))
        row = summary.sel(at)
        values, se = row[metric].values, row.get(f"{metric}_se", 0 * row[metric]).values
        # A method may be named like an axis.
        heads = [f"{head} " if head in at else head for head in summary[across].values]
        rows.append(
            at | dict(zip(heads, map(_cell, values, se, failed.sel(at).values), strict=True))
        )
    print_table(rows)


def _cell(value: float, se: float, failed: int) -> str:
    return with_error(value, se) + (f" ({failed:,} left out)" if failed else "")


def _print_down(summary: xr.Dataset, axes: list[str]) -> None:
    """Many estimators and few cells read better with a column for each cell."""
    cells = list(product(*(summary[axis].values.tolist() for axis in axes)))
    heads = [",".join(map("{}={}".format, axes, cell)) or "rms" for cell in cells]
    shown = summary[["rms", "failed"]].transpose(*axes, *METHOD_DIMS)
    by_cell = shown.isel(dict.fromkeys(axes, 0), drop=True).expand_dims(_cell=heads)
    data = {name: each.values.reshape(by_cell.rms.shape) for name, each in shown.items()}
    _print_across(by_cell.copy(data=data), "rms", list(METHOD_DIMS), "_cell")


def _spread(sizes: dict[str, int]) -> dict[str, list[int]]:
    """Evenly spaced positions on each axis, thinning the longest until the cells are few."""
    kept = dict(sizes)
    while math.prod(kept.values()) > _BRIEF_ROWS:
        longest = max(kept, key=kept.__getitem__)
        kept[longest] = min(kept[longest] - 1, _BRIEF_ROWS)
    return {
        axis: np.linspace(sizes[axis] - 1, 0, count).round().astype(int)[::-1].tolist()
        for axis, count in kept.items()
    }
