"""Printing a summary: whole for programs, and in short for people."""

import math
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from simlab.cli.options import Format
from simlab.cli.output import print_records, print_table
from simlab.variables import METRICS

_METHODS = ("rule", "estimator")
_BRIEF_ROWS = 12


def summary_records(summary: xr.Dataset) -> list[dict[str, Any]]:
    """A row for each cell, rule and estimator."""
    dims = _axes(summary) + [dim for dim in _METHODS if dim in summary.dims]
    if not dims:
        return [{str(name): each.item() for name, each in summary.items()}]
    return summary.reset_coords(drop=True).to_dataframe(dims).reset_index().to_dict("records")


def print_summary(summary: xr.Dataset, format: Format) -> None:
    """Every metric. A table gives each with its standard error, in two parts."""
    if format is not Format.TABLE:
        print_records(summary_records(summary), format)
        return
    if not summary.trials.any() and summary.true_mean.notnull().any():  # it is exact
        summary = summary.drop_vars(["trials", "failed"])
    pairs = [name for name in summary if "estimator" in summary[name].dims]
    for index, part in enumerate(filter(len, (summary.drop_vars(pairs), summary[pairs]))):
        if "estimator" not in {dim for each in part.values() for dim in each.dims}:
            part = part.drop_dims("estimator", errors="ignore")
        print(end="\n" * index)
        print_table([_joined(record) for record in summary_records(part)])


def print_brief(summary: xr.Dataset) -> None:
    """The mean true error of each rule and the RMS of each estimator, in a few of the cells."""
    axes = _axes(summary)
    shown = summary.isel(_spread({axis: summary.sizes[axis] for axis in axes}))
    cells, all_cells = (math.prod(each.sizes[axis] for axis in axes) for each in (shown, summary))
    some = f", in {cells} of {all_cells} cells" if cells < all_cells else ""
    print(f"Mean true error ± standard error{some}")
    _print_across(shown, "true_mean", axes, "rule")
    if "rms" in summary:
        print("\nRMS of each estimate")
        if summary.sizes["estimator"] > 5 and cells <= 5:
            _print_down(shown, axes)
        else:
            _print_across(shown.drop_vars("rms_se"), "rms", [*axes, "rule"], "estimator")


def _print_across(summary: xr.Dataset, metric: str, down: list[str], across: str) -> None:
    rows = []
    for labels in product(*(summary[dim].values.tolist() for dim in down)):
        at = dict(zip(down, labels, strict=True))
        row = summary.sel(at)
        values, se = row[metric].values, row.get(f"{metric}_se", 0 * row[metric]).values
        # A method may be named like an axis.
        heads = [f"{head} " if head in at else head for head in summary[across].values]
        rows.append(at | dict(zip(heads, map(_with_error, values, se), strict=True)))
    print_table(rows)


def _print_down(summary: xr.Dataset, axes: list[str]) -> None:
    """Many estimators and few cells read better with a column for each cell."""
    cells = list(product(*(summary[axis].values.tolist() for axis in axes)))
    heads = [",".join(map("{}={}".format, axes, cell)) or "rms" for cell in cells]
    rms = summary.rms.transpose(*axes, *_METHODS).values
    by_cell = summary.rms.isel(dict.fromkeys(axes, 0), drop=True).expand_dims(_cell=heads)
    by_cell = by_cell.copy(data=rms.reshape(by_cell.shape))
    _print_across(by_cell.to_dataset(), "rms", list(_METHODS), "_cell")


def _axes(summary: xr.Dataset) -> list[str]:
    dims = dict.fromkeys(str(dim) for each in summary.values() for dim in each.dims)
    return [dim for dim in dims if dim not in _METHODS]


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


def _joined(record: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _with_error(value, record[f"{key}_se"]) if f"{key}_se" in record else value
        for key, value in record.items()
        if not (key.endswith("_se") and key.removesuffix("_se") in METRICS)
    }


def _with_error(value: float, se: float) -> str:
    """To the first digit of the standard error, and at least four places."""
    if not math.isfinite(value):
        return "–"
    if not se > 1e-12:
        return f"{value:.4f}" if abs(value) >= 0.01 or value == 0 else f"{value:.3g}"
    places = max(4, -math.floor(math.log10(se)))
    return f"{value:.{places}f} ± {se:.{places}f}"
