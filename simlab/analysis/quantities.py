"""What can be said of each trial, stored or derived. Nothing here loads the trials."""

import json
from itertools import chain
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.measures import AS_ERRORS, name_of, of_measure
from simlab.analysis.pieces import Formula, Quantity
from simlab.errors import InputError, unknown
from simlab.spec.outputs import built_in_outputs
from simlab.store.reading import Result, as_dataset, as_lazy

DERIVED = ("deviation", "estimator_rms")


def _deviation(estimate: Any, true: Any) -> Any:
    return estimate.astype(float) - true


def _rms_given_sample(estimate: Any, bayes: Any, bayes_rms: Any) -> Any:
    return ((estimate.astype(float) - bayes) ** 2 + bayes_rms.astype(float) ** 2) ** 0.5


DEVIATION = Formula(_deviation, ("estimated_error", "true_error"))
_ESTIMATOR_RMS = Formula(_rms_given_sample, ("estimated_error", "_bayes", "conditional_rms"))


def measured(result: Result, measure: str | None, *needed: str) -> xr.Dataset:
    """A view of one measure, which must have the `needed` variables.

    A store is opened without dask, so use a `Formula` on the view: arithmetic would load it.
    """
    return as_lazy(of_measure(as_dataset(result), measure), *needed)


def quantity(dataset: xr.Dataset, name: str) -> tuple[xr.Dataset, Quantity]:
    """A stored variable, the `deviation` or the `estimator_rms`, and a view that can give it."""
    if name == "deviation":
        return as_lazy(dataset, "true_error", "estimated_error"), DEVIATION
    if name == "estimator_rms":
        return _with_bayes(dataset), _ESTIMATOR_RMS
    if "measure" in dataset.attrs:
        name = AS_ERRORS.get(name, name)
    if name not in built_in_outputs() and name not in dataset:
        raise InputError(unknown("quantity", name, [*map(str, dataset), *DERIVED]))
    return as_lazy(dataset, name), name


def estimator_rms(result: Result, measure: str | None = None) -> xr.DataArray:
    """The RMS of each estimate given its own sample, under the spec's prior.

    It is √(RMS(bayes | sample)² + (estimate − bayes)²).

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or a selection of one, with the estimator `bayes` and `record: [conditional_rms]`.
    measure : str, optional
        The label of a `cost` among the study's `measures`, in place of the error rate.

    Returns
    -------
    xarray.DataArray
        A value for each trial, rule and estimator. It is lazy: dask computes what you ask for.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "model": {"kind": "dirichlet", "bins": 4},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "estimators": ["loo", "bayes"],
    ...     "record": ["conditional_rms"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> rms = simlab.estimator_rms(result)
    >>> bool((rms.sel(estimator="bayes") <= rms.sel(estimator="loo")).all())
    True
    """
    dataset = _with_bayes(measured(as_lazy(result), measure))
    rms = _rms_given_sample(*(dataset[name] for name in _ESTIMATOR_RMS.inputs))
    return rms.rename("estimator_rms")


def _with_bayes(dataset: xr.Dataset) -> xr.Dataset:
    """The view with its Bayesian estimate as `_bayes`, which outlasts a selection of estimators."""
    if "measure" in dataset.attrs and "conditional_rms" not in dataset:
        raise InputError(
            "the RMS given the sample is known for the error rate or a `cost`, under "
            f"`record: [conditional_rms]`; not for `{name_of(dataset)}`"
        )
    estimates = as_lazy(dataset, "conditional_rms", "estimated_error").estimated_error
    selected = np.atleast_1d(dataset.coords.get("estimator", [])).tolist()
    if not (labels := [each for each in _bayes_labels(dataset) if each in selected]):
        raise InputError("this needs the estimator `bayes`, with no prior of its own")
    bayes = estimates.sel(estimator=labels[0], drop=True) if dataset.estimator.ndim else estimates
    return dataset.assign(_bayes=bayes)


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
