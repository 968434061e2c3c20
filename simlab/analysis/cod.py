"""The errors of a result as coefficients of determination."""

import json
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import xarray as xr

from simlab.analysis.summary import summarize
from simlab.errors import InputError, unknown
from simlab.science.cod.definitions import baseline_error, cod_from_errors
from simlab.science.core.kinds import kinds_of
from simlab.science.models.base import Model
from simlab.spec.provenance import label_key
from simlab.spec.sweep import Sweep
from simlab.store.reading import Result, open_result
from simlab.variables import METRICS, meaning

_MEANINGS = {
    "true_cod": "CoD of the Bayes classifier",
    "designed_cod": "CoD of the classifier trained on the whole sample",
    "estimated_cod": "estimate of the CoD, from the sample alone",
}


def cod_trials(result: Result) -> xr.Dataset:
    """Turn each trial's errors into coefficients of determination (CoDs).

    A CoD is the share of a baseline error that the features remove. The baseline is the error of
    always naming the commoner class: min(c, 1 − c) in the population, where c is the probability
    of class 0, and min(n₀, n₁)/n in a sample.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store or a selection of one. The study must record `drawn_n0`, and also `drawn_c` unless
        c is a fixed number of a built-in model.

    Returns
    -------
    xarray.Dataset
        `true_cod` from `optimal_error`, `designed_cod` from `true_error` and `estimated_cod` from
        `estimated_error`, for those that the result has. They are computed when you read them.

    Examples
    --------
    >>> import simlab
    >>> from simlab.determination import cod_trials
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "estimators": ["resub"],
    ...     "record": ["optimal_error", "drawn_n0"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> round(float(cod_trials(result).true_cod.mean()), 2)  # (0.5 − 0.2) / 0.5
    0.6
    """
    dataset = result if isinstance(result, xr.Dataset) else open_result(result)
    if "true_error" not in dataset or "spec" not in dataset.attrs:
        raise InputError("not a simlab result: it needs `true_error` and the attribute `spec`")
    if _from_spec(dataset, "model", _has_more_classes).any():
        raise InputError("a CoD is for two classes, but the model has more")
    c = dataset.drawn_c if "drawn_c" in dataset else _from_spec(dataset, "model", _fixed_c)
    baseline = baseline_error(c.astype(float))
    cods = {"designed_cod": cod_from_errors(dataset.true_error, baseline)}
    if "optimal_error" in dataset:
        cods["true_cod"] = cod_from_errors(dataset.optimal_error, baseline)
    if "estimated_error" in dataset:
        if "drawn_n0" not in dataset:
            raise InputError("an estimated CoD needs the class sizes; add `drawn_n0` to `record`")
        share0 = dataset.drawn_n0 / _from_spec(
            dataset, "sample", lambda block: block["n"] or np.nan
        )
        cods["estimated_cod"] = cod_from_errors(dataset.estimated_error, baseline_error(share0))
    described = {
        name: xr.DataArray(cod, attrs={"long_name": _MEANINGS[name]}) for name, cod in cods.items()
    }
    done = {"done": dataset.done} if "done" in dataset else {}
    return xr.Dataset({**described, **done}, attrs=dataset.attrs)


def summarize_cod(result: Result, against: Literal["true", "designed"] = "true") -> xr.Dataset:
    """Summarize a result in coefficients of determination (CoDs), in place of errors.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store or a selection of one, which has recorded what `cod_trials` needs.
    against : {'true', 'designed'}, default 'true'
        What the estimated CoD is compared with: the `true` CoD, which is the Bayes classifier's,
        or that of the classifier `designed` on the sample.

    Returns
    -------
    xarray.Dataset
        The metrics of `summarize`, with their standard errors. `true_mean` and `true_variance` are
        those of the CoD that `against` names.

    Examples
    --------
    >>> import simlab
    >>> from simlab.determination import summarize_cod
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "estimators": ["resub"],
    ...     "record": ["optimal_error", "drawn_n0"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> round(summarize_cod(result).true_mean.item(), 2)
    0.6
    """
    if against not in ("true", "designed"):
        raise InputError(f"against: {unknown('CoD', against, ['true', 'designed'])}")
    cods = cod_trials(result)
    if f"{against}_cod" not in cods:
        raise InputError('the result has no `optimal_error`; record it, or use against="designed"')
    roles = {f"{against}_cod": "true_error", "estimated_cod": "estimated_error", "done": "done"}
    roles = {name: role for name, role in roles.items() if name in cods}
    summary = summarize(cods[list(roles)].rename(roles))
    for name in METRICS.keys() & summary.keys():
        summary[name].attrs["long_name"] = meaning(name, "CoD", against)
    return summary


def _has_more_classes(block: Any) -> bool:
    classes, c = (block.get(key) if isinstance(block, dict) else None for key in ("classes", "c"))
    lists = classes, c.get("dirichlet") if isinstance(c, dict) else c
    is_many = classes == "all" or (isinstance(classes, int) and classes > 2)
    return is_many or any(isinstance(each, list) and len(each) > 2 for each in lists)


def _fixed_c(block: Any) -> float:
    # A stored spec must not make simlab read a table or run a user's code.
    kind = kinds_of("model").get(block["kind"] if isinstance(block, dict) else block)
    is_plain = kind and kind.is_built_in() and "path" not in kind.model_fields
    if is_plain and isinstance(c := Model.parse(block).class_probability, float):
        return c
    raise InputError("a CoD needs each trial's P(class 0); add `drawn_c` to `record`")


def _from_spec(dataset: xr.Dataset, key: str, read: Callable[[Any], float]) -> xr.DataArray:
    """A number that `read` finds in one block of the spec, in each cell of the selection."""
    spec = json.loads(dataset.attrs["spec"])
    sweep = Sweep(spec["sweep"])
    axes = sweep.axes_in(spec[key], (key,))
    if dropped := [axis for axis in axes if axis not in dataset.coords]:
        raise InputError(f"the selection has dropped the coordinate {dropped[0]!r}; keep it")

    def at(*labels: Any) -> float:
        point = {
            axis: [*map(label_key, sweep.axes[axis].labels)].index(label_key(label))
            for axis, label in zip(axes, labels, strict=True)
        }
        return read(sweep.fill(spec[key], point))

    if not axes:
        return xr.DataArray(float(at()))
    return xr.apply_ufunc(np.vectorize(at, [float]), *(dataset[axis] for axis in axes))
