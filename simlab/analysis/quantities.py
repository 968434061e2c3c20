"""What can be said of each trial, stored or derived. Nothing here loads the trials."""

import json
from itertools import chain
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.measures import OF_ERROR, measured, name_of, variables_of
from simlab.analysis.pieces import Formula, Quantity
from simlab.errors import InputError, unknown
from simlab.spec.outputs import built_in_outputs
from simlab.store.reading import Result, as_lazy

DERIVED = ("deviation", "estimator_rms")
_SHORT = {"true": OF_ERROR.true, "estimate": OF_ERROR.estimated}


def _rms_given_sample(estimate: Any, bayes: Any, bayes_rms: Any) -> Any:
    return ((estimate.astype(float) - bayes) ** 2 + bayes_rms.astype(float) ** 2) ** 0.5


def quantity(view: xr.Dataset, name: str) -> tuple[xr.Dataset, Quantity]:
    """A stored variable, the `deviation` or the `estimator_rms`, and a view that can give it."""
    own = variables_of(view)
    if name == "deviation":
        return as_lazy(view, own.true, own.estimated), own.deviation
    if name == "estimator_rms":
        return _given_sample(view)
    name = _SHORT.get(name, name) if name not in view else name
    if name in OF_ERROR:  # users call those of any measure by the error's names
        name = own[OF_ERROR.index(name)]
    if name not in built_in_outputs() and name not in view:
        raise InputError(unknown("quantity", name, [*map(str, view), *DERIVED]))
    return as_lazy(view, name), name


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
    view, rms = _given_sample(measured(as_lazy(result), measure))
    return rms.function(*(view[name] for name in rms.inputs)).rename("estimator_rms")


def _given_sample(dataset: xr.Dataset) -> tuple[xr.Dataset, Formula]:
    """The view gains its Bayesian estimate as `_bayes`, to outlast a selection of estimators."""
    own = variables_of(dataset)
    if own != OF_ERROR and own.conditional_rms not in dataset:
        raise InputError(
            "the RMS given the sample is known for the error rate or a `cost`, under "
            f"`record: [conditional_rms]`; not for `{name_of(dataset)}`"
        )
    estimates = as_lazy(dataset, own.conditional_rms, own.estimated)[own.estimated]
    selected = np.atleast_1d(dataset.coords.get("estimator", [])).tolist()
    if not (labels := [each for each in _bayes_labels(dataset) if each in selected]):
        raise InputError("this needs the estimator `bayes`, with no prior of its own")
    bayes = estimates.sel(estimator=labels[0], drop=True) if dataset.estimator.ndim else estimates
    rms = Formula(_rms_given_sample, (own.estimated, "_bayes", own.conditional_rms))
    return dataset.assign(_bayes=bayes), rms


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
