"""How often intervals hold the true value, and how wide they are."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import check_free
from simlab.analysis.measures import measured, variables_of
from simlab.analysis.pieces import Formula
from simlab.analysis.summary import mean_of
from simlab.analysis.sums import accumulate, mean
from simlab.errors import InputError
from simlab.store.reading import Result, as_dataset, as_lazy

if TYPE_CHECKING:
    from distributed import Client

MEANINGS = {
    "coverage": "share of trials whose interval holds their true value",
    "too_low": "share of trials whose interval lies wholly below the true value",
    "too_high": "share of trials whose interval lies wholly above the true value",
    "coverage_of_mean": "share of trials whose interval holds the cell's mean true value",
    "width": "mean width of the interval",
}
_ENDS = ("interval_low", "interval_high")


def coverage(result: Result, *, client: "Client | None" = None) -> xr.Dataset:
    """The coverage and width of a study's `intervals`, over its axes, `rule` and `interval`.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or any selection of one.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    xarray.Dataset
        `coverage` is the share of the trials whose interval holds their own true value. In
        `too_low` and `too_high` of them it lies wholly below or above that. `coverage_of_mean` is
        the share that hold the cell's mean true value, and `width` is their mean width. Each has
        its Monte Carlo standard error as `NAME_se`. `failed` counts the `trials` that have no
        true value, which are left out, and those that have no interval, which do not cover.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "intervals": ["holdout"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> bool(simlab.coverage(result).coverage.item() > 0.9)
    True
    """
    dataset = as_dataset(result)
    if "interval_low" not in dataset:
        raise InputError("the result has no intervals; list some under `intervals`, and run again")
    dataset, asked = as_lazy(dataset, "interval_high"), dataset.interval.values
    if not asked.ndim:
        ends = {end: dataset[end].expand_dims("interval") for end in _ENDS}
        dataset = dataset.drop_vars("interval").assign(ends)
    labels = asked.ravel().tolist()
    measures = [aims(dataset)[each]["measure"] for each in labels]
    parts = []
    for measure in dict.fromkeys(measures):
        places = [place for place, own in enumerate(measures) if own == measure]
        parts.append(_of_one_measure(dataset, measure, places, client))
    found = xr.concat(parts, "interval").sel(interval=asked)
    names = {name: str(name).removeprefix("_") for name in found}
    check_free(found.coords, names.values())
    return found.rename(names).assign_attrs(dataset.attrs)


def aims(dataset: xr.Dataset) -> dict[str, Any]:
    """Each interval's `measure`, and the `levels` that it has in the sweep, by its label."""
    if "intervals" not in dataset.attrs:
        raise InputError("the selection has lost its `intervals` attribute")
    return json.loads(dataset.attrs["intervals"])


def _of_one_measure(
    dataset: xr.Dataset, measure: str, places: list[int], client: "Client | None"
) -> xr.Dataset:
    view = measured(dataset, measure, "true")
    true = variables_of(view).true
    view = view[[name for name in (true, "done") if name in view]]
    view = view.drop_vars(["estimator", "interval"], errors="ignore")
    centre = mean_of(view, true, "_mean", client)["_mean"].astype(view[true].dtype)
    ends = {
        end: dataset[end]
        .isel(interval=places)
        .drop_vars(["estimator", "measure", "distribution"], errors="ignore")
        for end in _ENDS
    }
    inputs = (*_ENDS, true, "_centre")
    pairs = {name: (each := Formula(partial(_by_trial, name), inputs), each) for name in MEANINGS}
    sums, found = accumulate(view.assign(ends | {"_centre": centre}), [*pairs.values()], client), {}
    for name, pair in pairs.items():
        value, se = sums[pair].estimate(mean)
        found[f"_{name}"], found[f"_{name}_se"] = value.assign_attrs(long_name=MEANINGS[name]), se
    counts = sums[pairs["width"]]
    return xr.Dataset(found | {"_trials": counts.seen, "_failed": counts.failed})


def _by_trial(name: str, low: Any, high: Any, true: Any, centre: Any) -> Any:
    """The value whose mean is the metric. A missing interval holds nothing, and has no width."""
    match name:
        case "too_low":
            value = high < true
        case "too_high":
            value = low > true
        case "width":
            value = high - low
        case _:
            held = true if name == "coverage" else centre
            value = (low <= held) & (held <= high)
    return np.where(np.isnan(true), np.float32("nan"), value.astype(np.float32))
