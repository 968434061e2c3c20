"""A view of one measure of a result, the error included, and the names of its variables."""

import json
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from simlab.analysis.pieces import Formula
from simlab.errors import InputError, unknown
from simlab.store.reading import Result, as_dataset, as_lazy
from simlab.variables import ERROR


class Variables(NamedTuple):
    """Where a store keeps each trial's values of a measure."""

    true: str
    estimated: str
    conditional_rms: str

    @property
    def deviation(self) -> Formula:
        return Formula(_deviation, (self.estimated, self.true))


def _deviation(estimate: Any, true: Any) -> Any:
    return estimate.astype(float) - true


OF_ERROR: Variables = Variables("true_error", "estimated_error", "conditional_rms")
OF_OTHERS = Variables("true_measure", "estimated_measure", "conditional_rms_measure")


def variables_of(view: xr.Dataset) -> Variables:
    return OF_OTHERS if "measure" in view.attrs else OF_ERROR


def measured(result: Result, measure: str | None = None, *needed: str) -> xr.Dataset:
    """A view of one measure, which must have the `needed` fields of its `Variables`.

    A store is opened without dask, so use a `Formula` on the view: arithmetic would load it.
    """
    view = _view(as_dataset(result), measure)
    return as_lazy(view, *(getattr(variables_of(view), each) for each in needed))


def _view(dataset: xr.Dataset, measure: str | None) -> xr.Dataset:
    """By default it is the error rate, or the one measure that a selection has picked."""
    names = [name for name in OF_OTHERS if name in dataset and "measure" not in dataset.attrs]
    labels = [str(each) for each in dataset.measure.values.ravel()] if names else []
    if measure is None and names and not dataset.measure.ndim:
        measure = labels[0]
    if measure is None or (measure == name_of(dataset) and measure not in labels):
        return dataset
    if str(measure) not in labels:
        advice = "" if labels else "; list it under `measures`, and run the study again"
        raise InputError(unknown("measure", measure, [name_of(dataset), *labels]) + advice)
    view = dataset[[name for name in (*names, "done", "distribution") if name in dataset.variables]]
    view = view.isel(measure=labels.index(str(measure)), missing_dims="ignore").drop_vars("measure")
    return view.assign_attrs(measure=measure)


def name_of(source: xr.Dataset | pd.DataFrame) -> str:
    """The measure that a view, its summary or its joint law speaks of."""
    return source.attrs.get("measure", ERROR)


def measures_in(dataset: xr.Dataset) -> list[str]:
    has_others = OF_OTHERS.true in dataset and "measure" in dataset.coords
    return dataset.measure.values.ravel().tolist() if has_others else []


def badness(view: xr.Dataset | pd.DataFrame) -> int:
    """1 where a higher value is worse, −1 where it is better, and 0 where neither is so."""
    if "measure" not in view.attrs:
        return 1
    better = json.loads(view.attrs.get("better", "{}")).get(name_of(view))
    return {"lower": 1, "higher": -1}.get(better, 0)


def has_meaning(values: xr.DataArray, view: xr.Dataset) -> xr.DataArray:
    """False where `values` pair the measure with a rule or an estimator that cannot give it."""
    found = xr.ones_like(values, bool)
    for selection in json.loads(view.attrs.get("no_meaning", "[]")):
        if selection.pop("measure") == name_of(view) and selection.keys() <= values.coords.keys():
            matches = xr.ones_like(found)
            for dim, label in selection.items():
                matches = matches & (values[dim] == label)
            found = found & ~matches
    return found
