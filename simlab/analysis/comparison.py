"""Which rule or estimator is better, and how bad each can be."""

from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import positions
from simlab.analysis.measures import badness, name_of
from simlab.analysis.moments import Moments, Statistic
from simlab.analysis.quantities import measured, quantity
from simlab.analysis.summary import accumulate, as_summary, label
from simlab.errors import InputError, unknown
from simlab.store.reading import Result, as_lazy


def _means(m: Moments) -> Any:
    return m.mean_x - m.mean_y


def _variances(m: Moments) -> Any:
    return m.variance_x - m.variance_y


def _root_mean_squares(m: Moments) -> Any:
    return np.sqrt(m.variance_x + m.mean_x**2) - np.sqrt(m.variance_y + m.mean_y**2)


_DIFFERENCES: dict[str, dict[str, Statistic]] = {
    "true_error": {"true_mean": _means, "true_variance": _variances},
    "estimated_error": {"estimate_mean": _means, "estimate_variance": _variances},
    "deviation": {"bias": _means, "deviation_variance": _variances, "rms": _root_mean_squares},
}


def difference(result: Result, *, measure: Any = None, **baseline: Any) -> xr.Dataset:
    """Each metric less that of a baseline, with the standard error of the paired difference.

    Name the baseline on one dimension: `rule="histogram"`, `estimator="loo"`, or a sweep axis.
    A trial that failed on either side is left out of both. `measure` is as in `summarize`.
    """
    dataset = as_lazy(result)
    if measure is not None and "measure" in dataset.dims and "true_measure" not in dataset:
        baseline, measure = baseline | {"measure": measure}, None  # an axis may have that name
    dataset = measured(dataset, measure, "true_error")
    if len(baseline) != 1:
        raise InputError('name one baseline, as in rule="histogram" or estimator="loo"')
    ((dim, index),) = positions(dataset.indexes, baseline).items()
    others = {dim: np.delete(np.arange(dataset.sizes[dim]), index)}
    if not others[dim].size:
        raise InputError(f"there is no other {dim} to compare with {baseline[dim]}")

    paired, pairs = xr.Dataset(), {}
    for name in _DIFFERENCES if "estimated_error" in dataset else ["true_error"]:
        values = quantity(dataset, name).astype(float)
        if dim in values.dims:
            pairs[name] = (f"other {name}", f"baseline {name}")
            paired[f"other {name}"] = values.isel(others)
            paired[f"baseline {name}"] = values.isel({dim: index}, drop=True)
    if "done" in dataset:
        done = dataset.done == 1
        paired["done"] = (
            done.isel(others) & done.isel({dim: index}, drop=True) if dim in done.dims else done
        )
    sums = accumulate(paired, list(pairs.values()))

    found = xr.Dataset(attrs={**dataset.attrs, "baseline": f"{dim} = {baseline[dim]}"})
    for name, pair in pairs.items():
        for metric, statistic in _DIFFERENCES[name].items():
            value, se = sums[pair].estimate(statistic)
            found[metric], found[f"{metric}_se"] = (
                label(each, paired, pair) for each in (value, se)
            )
    return found


def worst_case(
    result: Result, over: str | list[str], metric: str = "rms", measure: str | None = None
) -> xr.Dataset:
    """The greatest value of a metric over the axes that make up an uncertainty class.

    It takes a result or a summary. Each of those axes becomes a variable that says where the worst
    case lies. The standard error is that cell's; where several cells are nearly the worst, their
    greatest is biased up by about as much. One cell without a value makes the worst case NaN.
    The worst `bias` is the one furthest from 0. The worst mean of a `measure` for which higher is
    better, such as the AUC, is its least.
    """
    summary, axes = as_summary(result, measure), [over] if isinstance(over, str) else over
    if metric not in summary:
        raise InputError(unknown("metric", metric, summary))
    values = summary[metric]
    for axis in axes:
        if axis not in values.dims:
            raise InputError(unknown("axis", axis, values.dims))
    if metric in ("true_mean", "estimate_mean"):
        if not badness(summary):
            raise InputError(f"`{name_of(summary)}` has no worst mean: neither way is better")
        values = badness(summary) * values
    where: Any = (abs(values) if metric == "bias" else values).fillna(np.inf).argmax(axes)
    names = [name for name in (metric, f"{metric}_se") if name in summary]
    return summary[names].isel(where).reset_coords(axes)
