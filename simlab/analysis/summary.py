"""Every metric of a result, with its Monte Carlo standard error."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import beside
from simlab.analysis.measures import has_meaning, in_words, name_of, of_measure
from simlab.analysis.moments import Moments, PairSums, Statistic
from simlab.analysis.pieces import METHOD_DIMS, cell_dims, pieces
from simlab.analysis.quantities import with_done
from simlab.errors import InputError
from simlab.store.reading import Result, as_dataset
from simlab.variables import METRICS

Pair = tuple[str, str]
"""The variables that play x and y."""


def mean(m: Moments) -> Any:
    return m.mean_x


def _deviation_variance(m: Moments) -> Any:
    variance = m.variance_x + m.variance_y - 2 * m.covariance
    return variance * (variance.real > 0)


def _slope(m: Moments) -> Any:
    return m.covariance / m.variance_y


_TRUE: Pair = ("true_error", "true_error")
_OPTIMAL: Pair = ("optimal_error", "optimal_error")
_BOTH: Pair = ("true_error", "estimated_error")

STATISTICS: dict[str, tuple[Pair, Statistic]] = {
    "true_mean": (_TRUE, mean),
    "true_variance": (_TRUE, lambda m: m.variance_x),
    "optimal_error_mean": (_OPTIMAL, mean),
    "estimate_mean": (_BOTH, lambda m: m.mean_y),
    "estimate_variance": (_BOTH, lambda m: m.variance_y),
    "bias": (_BOTH, lambda m: m.mean_y - m.mean_x),
    "deviation_variance": (_BOTH, _deviation_variance),
    "rms": (_BOTH, lambda m: np.sqrt(_deviation_variance(m) + (m.mean_y - m.mean_x) ** 2)),
    "correlation": (_BOTH, lambda m: m.covariance / np.sqrt(m.variance_x * m.variance_y)),
    "slope": (_BOTH, _slope),
    "intercept": (_BOTH, lambda m: m.mean_x - _slope(m) * m.mean_y),
}


def summarize(result: Result, measure: str | None = None) -> xr.Dataset:
    """The metrics of a store, or of any selection of one, over its axes, `rule` and `estimator`.

    Each metric has its Monte Carlo standard error as `NAME_se`, which allows for trials that share
    a distribution. `trials` counts the trials that have been run; `failed` counts those of them
    that gave no value, which the metrics leave out. The result is read a few chunks at a time.

    `measure` is the label of one of the study's `measures`, in place of the error rate. Your own
    outputs are in the error rate's summary, as `NAME_mean`.
    """
    dataset = of_measure(as_dataset(result), measure)
    if "true_error" not in dataset:
        raise InputError("not a simlab result: it has no `true_error`")
    wanted = {name: each for name, each in STATISTICS.items() if set(each[0]) <= dataset.keys()}
    meanings = {name: in_words(METRICS[name].meaning, name_of(dataset)) for name in wanted}
    own = [name for name in json.loads(dataset.attrs.get("own_outputs", "[]")) if name in dataset]
    taken = {*dataset.coords, *STATISTICS}
    for key, name in beside(taken, {f"{name}_mean": name for name in own}).items():
        wanted[key], meanings[key] = ((name, name), mean), f"mean of {name}"
    sums = accumulate(dataset, list(dict.fromkeys(pair for pair, _ in wanted.values())))

    summary = xr.Dataset(attrs=dataset.attrs)
    for name, (pair, statistic) in wanted.items():
        value, se = sums[pair].estimate(statistic)
        summary[name] = label(value, dataset, pair).assign_attrs(long_name=meanings[name])
        summary[f"{name}_se"] = label(se, dataset, pair)
    trials = label(sums[_TRUE].seen, dataset, _TRUE)
    is_shared = "rule" in trials.dims and not ("done" in dataset and "rule" in dataset.done.dims)
    summary["trials"] = trials.max("rule") if is_shared else trials
    finest = _BOTH if _BOTH in sums else _TRUE
    failed = label(sums[finest].failed, dataset, finest)
    summary["failed"] = failed.where(has_meaning(failed, dataset), 0)
    return summary


def as_summary(result: Result, measure: str | None = None) -> xr.Dataset:
    """The summary of a result. One that has no trials is taken to be a summary already."""
    is_summary = isinstance(result, xr.Dataset) and "trial" not in result.dims
    return of_measure(as_dataset(result), measure) if is_summary else summarize(result, measure)


def mean_of(dataset: xr.Dataset, values: xr.DataArray, name: str) -> xr.Dataset:
    """The mean of something derived from each trial, and its standard error. NaN is left out."""
    derived, pair = with_done(dataset, _values=values), ("_values", "_values")
    found = accumulate(derived, [pair])[pair].estimate(mean)
    value, se = (label(each, derived, pair) for each in found)
    return xr.Dataset({name: value, f"{name}_se": se})


def accumulate(dataset: xr.Dataset, pairs: Sequence[Pair]) -> Mapping[Pair, PairSums]:
    """The sums of each pair of variables, from one pass over the trials."""
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    axes = cell_dims(dataset, names)
    sums = {}
    for pair in pairs:
        sizes = {**dataset[pair[0]].sizes, **dataset[pair[1]].sizes}
        methods = (sizes.get(dim, 1) for dim in METHOD_DIMS)
        sums[pair] = PairSums((*(dataset.sizes[axis] for axis in axes), *methods))
    for piece in pieces(dataset, names):
        for (x, y), each in sums.items():
            each.add(piece.cells, piece.values[x], piece.values[y], piece.done, piece.distribution)
    return sums


def label(values: np.ndarray, dataset: xr.Dataset, pair: Pair) -> xr.DataArray:
    """Give a grid from `accumulate` the dimensions and coordinates of its variables."""
    dims = {dim for name in pair for dim in dataset[name].dims} - {"trial"}
    grid = xr.DataArray(values, dims=[*cell_dims(dataset, pair), *METHOD_DIMS])
    coordinates = {name: each for name, each in dataset.coords.items() if set(each.dims) <= dims}
    return grid.squeeze([dim for dim in METHOD_DIMS if dim not in dims]).assign_coords(coordinates)
