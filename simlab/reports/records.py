"""A summary as rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import xarray as xr

from simlab.analysis.left_out import FAILED, counts_to_show, is_count
from simlab.analysis.pieces import METHOD_DIMS
from simlab.errors import InputError, unknown
from simlab.reports.markup import exact_value

Rows = list[dict[str, Any]]


def axes_of(summary: xr.Dataset) -> list[str]:
    dims = dict.fromkeys(str(dim) for each in summary.values() for dim in each.dims)
    return [dim for dim in dims if dim not in METHOD_DIMS]


def check_metrics(summary: xr.Dataset, metrics: Iterable[str]) -> None:
    for name in metrics:
        if name not in summary:
            valid = [each for each in summary if not str(each).endswith("_se")]
            raise InputError(unknown("metric", name, valid))


def with_their_errors(summary: xr.Dataset, metrics: Sequence[str]) -> xr.Dataset:
    """These metrics, each followed by its standard error, and then any trials that they omit."""
    check_metrics(summary, metrics)
    names = [name for each in metrics for name in (each, f"{each}_se") if name in summary]
    return summary[[*dict.fromkeys([*names, *counts_to_show(summary, metrics)])]]


def records(summary: xr.Dataset, dims: list[str] | None = None) -> Rows:
    """A row for each cell, rule and estimator; or for each label of `dims`, in that order."""
    dims = dims or axes_of(summary) + [dim for dim in METHOD_DIMS if dim in summary.dims]
    if not dims:
        return [{str(name): each.item() for name, each in summary.items()}]
    return summary.reset_coords(drop=True).to_dataframe(dims).reset_index().to_dict("records")


def readable_tables(summary: xr.Dataset) -> list[Rows]:
    """The metrics of the rules, then those of the estimators, each with its standard error."""
    counts = [name for name in summary if is_count(name) and name != FAILED]
    summary = summary.drop_vars([name for name in counts if not summary[name].any()])
    pairs = [name for name in summary if "estimator" in summary[name].dims]
    parts = summary.drop_vars(pairs).drop_dims("estimator", errors="ignore"), summary[pairs]
    return [[with_errors(record) for record in records(part)] for part in parts if len(part)]


def readable_rows(
    rows_of: Callable[[xr.Dataset, Sequence[str]], Rows], found: xr.Dataset, metrics: Sequence[str]
) -> Rows:
    """Each figure with its standard error, and no count of trials that says nothing."""
    unsaid = ["trials"] if found.failed.any() else ["trials", "failed"]
    return [*map(with_errors, rows_of(found if metrics else found.drop_vars(unsaid), metrics))]


def with_errors(record: dict[str, Any]) -> dict[str, Any]:
    """Each value joined to its standard error."""
    return {
        key: with_error(value, record[f"{key}_se"]) if f"{key}_se" in record else value
        for key, value in record.items()
        if not (key.endswith("_se") and key.removesuffix("_se") in record)
    }


def with_error(value: float, se: float) -> str:
    """To the first digit of the standard error, and at least four places."""
    if not (math.isfinite(value) and se > 1e-12):
        return exact_value(value)
    places = max(4, -math.floor(math.log10(se)))
    return f"{value:.{places}f} ± {se:.{places}f}"
