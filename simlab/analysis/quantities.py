"""What can be said of each trial, stored or derived. Nothing here loads the trials."""

import json
from itertools import chain
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.measures import AS_ERRORS, name_of, of_measure
from simlab.errors import InputError, unknown
from simlab.spec.outputs import built_in_outputs
from simlab.store.reading import Result, as_lazy

DERIVED = ("deviation", "estimator_rms")


def measured(result: Result, measure: str | None, *needed: str) -> xr.Dataset:
    """A lazy view of one measure, which must have the `needed` variables."""
    return as_lazy(of_measure(as_lazy(result), measure), *needed)


def quantity(dataset: xr.Dataset, name: str) -> xr.DataArray:
    """A stored variable, the `deviation` (estimated − true error) or the `estimator_rms`."""
    if name == "deviation":
        as_lazy(dataset, "true_error", "estimated_error")
        return (dataset.estimated_error.astype(float) - dataset.true_error).rename(name)
    if name == "estimator_rms":
        return estimator_rms(dataset)
    if "measure" in dataset.attrs:
        name = AS_ERRORS.get(name, name)
    if name not in built_in_outputs() and name not in dataset:
        raise InputError(unknown("quantity", name, [*map(str, dataset), *DERIVED]))
    return as_lazy(dataset, name)[name]


def estimator_rms(result: Result, measure: str | None = None) -> xr.DataArray:
    """The RMS of each estimate given its sample, for each trial, under the spec's prior.

    It is √(RMS(bayes | sample)² + (estimate − bayes)²), so the result needs the estimator `bayes`
    and `record: [conditional_rms]`. Only the error rate and a `cost` have it.
    """
    dataset = measured(result, measure)
    if "measure" in dataset.attrs and "conditional_rms" not in dataset:
        raise InputError(
            "the RMS given the sample is known for the error rate or a `cost`, under "
            f"`record: [conditional_rms]`; not for `{name_of(dataset)}`"
        )
    dataset = as_lazy(dataset, "conditional_rms", "estimated_error")
    estimates = dataset.estimated_error.astype(float)
    selected = np.atleast_1d(dataset.coords.get("estimator", [])).tolist()
    if not (labels := [each for each in _bayes_labels(dataset) if each in selected]):
        raise InputError("this needs the estimator `bayes`, with no prior of its own")
    bayes = estimates.sel(estimator=labels[0], drop=True) if dataset.estimator.ndim else estimates
    rms = ((estimates - bayes) ** 2 + dataset.conditional_rms.astype(float) ** 2) ** 0.5
    return rms.rename("estimator_rms")


def _bayes_labels(dataset: xr.Dataset) -> list[str]:
    """The estimators that are the posterior mean under the spec's prior."""
    spec = json.loads(dataset.attrs.get("spec", "{}"))
    if (listed := spec.get("estimators", "all")) == "all":
        return ["bayes"]

    def forms(block: Any) -> list[dict[str, Any]]:
        """What a listed estimator is, in each of the cells."""
        if isinstance(block, str) and block.startswith("$"):
            values = spec["sweep"][block[1:]]
            return [*chain(*map(forms, values.values() if isinstance(values, dict) else values))]
        return [{"kind": block} if isinstance(block, str) else block]

    return [
        each[0].get("name") or "bayes"
        for each in map(forms, listed)
        if all(form["kind"] == "bayes" and not form.get("prior") for form in each)
    ]


def with_done(dataset: xr.Dataset, **variables: xr.DataArray) -> xr.Dataset:
    """Derived variables, beside the record of which trials have been run."""
    return xr.Dataset(variables | {name: dataset[name] for name in ["done"] if name in dataset})
