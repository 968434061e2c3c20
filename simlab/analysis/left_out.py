"""The counts of trials that gave no value, which stand beside every result that leaves them out.

`failed` counts them for a result's main quantity. Where a result has others, such as the true value
beside the estimates, the metrics `NAME_mean` and `NAME_variance` have their own `NAME_failed`.
"""

import re
from collections.abc import Iterable

import xarray as xr

from simlab.analysis.measures import has_meaning, variables_of
from simlab.analysis.pieces import Quantity, inputs
from simlab.science.numerics.arrays import Bools

FAILED = "failed"


def count_name(metric: str) -> str:
    return re.sub(r"(_(mean|variance|median|q[\d.]+))?$", f"_{FAILED}", metric, count=1)


def is_count(name: object) -> bool:
    return name == FAILED or str(name).endswith(f"_{FAILED}")


def is_meant(grid: xr.DataArray, view: xr.Dataset, quantities: Iterable[Quantity]) -> Bools:
    """False for the series that have no meaning, of which no trial can be said to have failed."""
    if variables_of(view).estimated not in inputs(quantities):
        grid = grid.drop_vars("estimator", errors="ignore")
    return has_meaning(grid, view).values


def left_out(result: xr.Dataset, metric: str) -> xr.DataArray:
    """How many trials each value of a metric leaves out."""
    zeros = xr.zeros_like(result[metric], int)
    name = _count_of(result, metric)
    return zeros + result[name].variable if name else zeros


def counts_to_show(result: xr.Dataset, metrics: Iterable[str]) -> list[str]:
    """The counts of these metrics that are not all 0."""
    names = dict.fromkeys(_count_of(result, metric) for metric in metrics)
    return [name for name in names if name and result[name].any()]


def _count_of(result: xr.Dataset, metric: str) -> str | None:
    if is_count(metric) or metric == "trials":
        return None
    dims = set(result[metric].dims)
    names = (name for name in (count_name(metric), FAILED) if name in result.data_vars)
    return next((name for name in names if set(result[name].dims) <= dims), None)
