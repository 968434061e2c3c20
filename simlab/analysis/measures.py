"""One measure of a result, seen under the error rate's names so that every analysis serves it."""

import json

import pandas as pd
import xarray as xr

from simlab.errors import InputError, unknown

ERROR = "error"
AS_ERRORS = {
    "true_measure": "true_error",
    "estimated_measure": "estimated_error",
    "conditional_rms_measure": "conditional_rms",
}


def of_measure(dataset: xr.Dataset, measure: str | None) -> xr.Dataset:
    """By default it is the error rate, or the one measure that a selection has picked."""
    names = [name for name in AS_ERRORS if name in dataset]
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
    return view.rename({name: AS_ERRORS[name] for name in names}).assign_attrs(measure=measure)


def name_of(source: xr.Dataset | pd.DataFrame) -> str:
    """The measure that a view, its summary or its joint law speaks of."""
    return source.attrs.get("measure", ERROR)


def measures_in(dataset: xr.Dataset) -> list[str]:
    return dataset.true_measure.measure.values.ravel().tolist() if "true_measure" in dataset else []


def in_words(text: str, measure: str) -> str:
    """A phrase about the error, said of a measure."""
    return text.replace(ERROR, measure)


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
