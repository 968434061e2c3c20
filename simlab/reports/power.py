"""How often tests reject, as a figure and as tables."""

from collections.abc import Sequence

import xarray as xr
from matplotlib.figure import Figure

from simlab.reports.curves import overview_chart
from simlab.reports.records import Rows, readable_rows, records, with_their_errors


def power_rows(found: xr.Dataset, metrics: Sequence[str] = ()) -> Rows:
    """A row for each cell, rule and test that has a meaning."""
    dims = [str(dim) for dim in found["power"].dims]
    rows = records(with_their_errors(found, metrics) if metrics else found, dims)
    is_meant = found["power"].notnull().values.ravel()
    return [row for row, has_value in zip(rows, is_meant, strict=True) if has_value]


def power_table(found: xr.Dataset, metrics: Sequence[str] = ()) -> Rows:
    """The same for people, with each figure and its standard error in one column."""
    return readable_rows(power_rows, found, metrics)


def power_overview(found: xr.Dataset) -> Rows:
    """A row for each rule and test, over all the cells."""
    if not (axes := [dim for dim in found["power"].dims if dim not in ("rule", "test")]):
        return power_table(found)
    rates = {"least": found["power"].min(axes), "power": found["power"].mean(axes)}
    rates["greatest"] = found["power"].max(axes)
    counts = {"failed": found.failed.sum(axes)} if found.failed.any() else {}
    rows = power_rows(xr.Dataset(rates | counts))
    return [row | {key: f"{row[key]:.3f}" for key in rates} for row in rows]


def power_chart(found: xr.Dataset) -> Figure:
    return overview_chart(found, "power")
