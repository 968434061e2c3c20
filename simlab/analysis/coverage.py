"""How often intervals hold the true value, and how wide they are."""

import json
from typing import Any

import xarray as xr

from simlab.analysis.labels import beside
from simlab.analysis.measures import has_meaning
from simlab.analysis.quantities import measured, with_done
from simlab.analysis.summary import accumulate, label, mean, mean_of
from simlab.errors import InputError
from simlab.store.reading import Result, as_lazy

MEANINGS = {
    "coverage": "share of intervals that hold the trial's true value",
    "too_low": "share of intervals that lie wholly below the true value",
    "too_high": "share of intervals that lie wholly above the true value",
    "coverage_of_mean": "share of intervals that hold the cell's mean true value",
    "width": "mean width of the interval",
}
_ENDS = ("interval_low", "interval_high")


def coverage(result: Result) -> xr.Dataset:
    """The coverage and width of a study's `intervals`, over its axes, `rule` and `interval`.

    Parameters
    ----------
    result
        A store, or any selection of one.

    Returns
    -------
    xarray.Dataset
        `coverage` is the share of the trials whose interval holds their own true value. In
        `too_low` and `too_high` of them it lies wholly below or above that. `coverage_of_mean` is
        the share that hold the cell's mean true value, and `width` is their mean width. Each has
        its Monte Carlo standard error as `NAME_se`. `failed` counts the `trials` that have no
        interval or no true value, which are left out.
    """
    dataset = as_lazy(result)
    if "interval_low" not in dataset:
        raise InputError("the result has no intervals; list some under `intervals`, and run again")
    dataset, asked = as_lazy(dataset, "interval_high"), dataset.interval.values
    if not asked.ndim:
        ends = {end: dataset[end].expand_dims("interval") for end in _ENDS}
        dataset = dataset.drop_vars("interval").assign(ends)
    labels = asked.ravel().tolist()
    measures = [aims(dataset)[each]["measure"] for each in labels]
    parts = [
        _of_one_measure(dataset, measure, [i for i, own in enumerate(measures) if own == measure])
        for measure in dict.fromkeys(measures)
    ]
    found = xr.concat(parts, "interval").sel(interval=asked)
    return found.rename(_free_names(found)).assign_attrs(dataset.attrs)


def aims(dataset: xr.Dataset) -> dict[str, Any]:
    """Each interval's `measure`, and the `levels` that it has in the sweep, by its label."""
    if "intervals" not in dataset.attrs:
        raise InputError("the selection has lost its `intervals` attribute")
    return json.loads(dataset.attrs["intervals"])


def metric(found: xr.Dataset, name: str) -> xr.DataArray:
    """A variable of what `coverage` gives, which has an underscore if an axis took its name."""
    return found[f"{name}_" if name in found.coords else name]


def _of_one_measure(dataset: xr.Dataset, measure: str, places: list[int]) -> xr.Dataset:
    view = measured(dataset, measure)
    true = as_lazy(view, "true_error").true_error
    centre = mean_of(view, true, "_mean")["_mean"].astype(true.dtype)
    # The sums take all the intervals of a chunk at once if they stand where estimators do.
    low, high = (
        dataset[end]
        .isel(interval=places)
        .drop_vars(["estimator", "measure"], errors="ignore")
        .rename(interval="estimator")
        for end in _ENDS
    )
    true, centre = (each.drop_vars("estimator", errors="ignore") for each in (true, centre))
    by_trial = {
        "coverage": (low <= true) & (true <= high),
        "too_low": high < true,
        "too_high": low > true,
        "coverage_of_mean": (low <= centre) & (centre <= high),
        "width": high - low,
    }
    is_defined = (low + high + true).notnull()
    derived = with_done(
        view.drop_vars("estimator", errors="ignore"),
        **{f"_{name}": each.astype("f4").where(is_defined) for name, each in by_trial.items()},
    )
    pairs = {name: (f"_{name}", f"_{name}") for name in MEANINGS}
    sums, found = accumulate(derived, [*pairs.values()]), xr.Dataset()
    for name, pair in pairs.items():
        value, se = (label(each, derived, pair) for each in sums[pair].estimate(mean))
        found[f"_{name}"], found[f"_{name}_se"] = value.assign_attrs(long_name=MEANINGS[name]), se
    counts = sums[pair := pairs["coverage"]]
    found["_trials"], failed = (label(each, derived, pair) for each in (counts.seen, counts.failed))
    failed = failed.rename(estimator="interval")
    return found.rename(estimator="interval").assign(_failed=failed * has_meaning(failed, view))


def _free_names(found: xr.Dataset) -> dict[str, str]:
    own = {str(name).removeprefix("_"): name for name in found}
    return {name: public for public, name in beside(found.coords, own).items()}
