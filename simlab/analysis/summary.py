"""Every metric of a result, with its Monte Carlo standard error."""

import json
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from simlab.analysis.left_out import count_name
from simlab.analysis.measures import Variables, measured, name_of, variables_of
from simlab.analysis.moments import Moments, Statistic
from simlab.analysis.pieces import Quantity
from simlab.analysis.sums import Pair, accumulate, mean
from simlab.errors import InputError
from simlab.store.reading import Result
from simlab.variables import meaning

if TYPE_CHECKING:
    from distributed import Client


def _deviation_variance(m: Moments) -> Any:
    variance = m.variance_x + m.variance_y - 2 * m.covariance
    return variance * (variance.real > 0)


def _slope(m: Moments) -> Any:
    return m.covariance / m.variance_y


def _true(own: Variables) -> Pair:
    return own.true, own.true


def _both(own: Variables) -> Pair:
    return own.true, own.estimated


STATISTICS: dict[str, tuple[Callable[[Variables], Pair], Statistic]] = {
    "true_mean": (_true, mean),
    "true_variance": (_true, lambda m: m.variance_x),
    "optimal_error_mean": (lambda _: ("optimal_error", "optimal_error"), mean),
    "estimate_mean": (_both, lambda m: m.mean_y),
    "estimate_variance": (_both, lambda m: m.variance_y),
    "bias": (_both, lambda m: m.mean_y - m.mean_x),
    "deviation_variance": (_both, _deviation_variance),
    "rms": (_both, lambda m: np.sqrt(_deviation_variance(m) + (m.mean_y - m.mean_x) ** 2)),
    "correlation": (_both, lambda m: m.covariance / np.sqrt(m.variance_x * m.variance_y)),
    "slope": (_both, _slope),
    "intercept": (_both, lambda m: m.mean_x - _slope(m) * m.mean_y),
}


def summarize(
    result: Result, measure: str | None = None, *, client: "Client | None" = None
) -> xr.Dataset:
    """The metrics of a study, such as each rule's mean error and each estimator's bias and RMS.

    The trials are read a few chunks at a time, so memory does not grow with their number.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or any selection of one.
    measure : str, optional
        The label of one of the study's `measures`, in place of the error rate.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    xarray.Dataset
        The metrics over the sweep axes, `rule` and `estimator`. Each has its Monte Carlo standard
        error as `NAME_se`, which allows for trials that share a distribution. `trials` counts the
        trials that have been run; `failed` counts those of them that gave no value, which the
        metrics leave out. With estimators, that count is for their metrics, and `true_failed` is
        for those of the true value. Your own outputs are in the error rate's summary, as
        `NAME_mean` and `NAME_failed`.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": 20},
    ...     "rules": ["histogram"],
    ...     "estimators": ["resub", "loo"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=1000)
    >>> summary = simlab.summarize(result).sel(rule="histogram")
    >>> summary.bias.round(2).to_series().to_dict()
    {'resub': -0.07, 'loo': -0.01}
    """
    dataset = measured(result, measure)
    if (names := variables_of(dataset)).true not in dataset:
        raise InputError("not a simlab result: it has no `true_error`")
    wanted = {
        name: (pair(names), statistic)
        for name, (pair, statistic) in STATISTICS.items()
        if set(pair(names)) <= dataset.keys()
    }
    meanings = {name: meaning(name, name_of(dataset)) for name in wanted}
    own = [name for name in json.loads(dataset.attrs.get("own_outputs", "[]")) if name in dataset]
    for name in own:
        if (key := f"{name}_mean") in {*dataset.coords, *STATISTICS}:
            warnings.warn(f"the mean of `{name}` is left out, as {key!r} is taken", stacklevel=2)
        else:
            wanted[key], meanings[key] = ((name, name), mean), f"mean of {name}"
    sums = accumulate(dataset, [pair for pair, _ in wanted.values()], client)

    found = {}
    for name, (pair, statistic) in wanted.items():
        value, se = sums[pair].estimate(statistic)
        found[name], found[f"{name}_se"] = value.assign_attrs(long_name=meanings[name]), se
    trials, main = sums[_true(names)].seen, _both(names) if _both(names) in sums else _true(names)
    is_shared = "rule" in trials.dims and not ("done" in dataset and "rule" in dataset.done.dims)
    found["trials"] = trials.max("rule") if is_shared else trials
    found["failed"] = sums[main].failed
    for name, (pair, statistic) in wanted.items():
        if statistic is mean and pair != main:
            found[count_name(name)] = sums[pair].failed
    return xr.Dataset(found, attrs=dataset.attrs)


def as_summary(
    result: Result, measure: str | None = None, client: "Client | None" = None
) -> xr.Dataset:
    """The summary of a result. One that has no trials is taken to be a summary already."""
    if isinstance(result, xr.Dataset) and "trial" not in result.dims:
        return measured(result, measure)
    return summarize(result, measure, client=client)


def mean_of(
    dataset: xr.Dataset,
    values: Quantity | xr.DataArray,
    name: str,
    client: "Client | None" = None,
) -> xr.Dataset:
    """The mean of something that each trial has, its standard error, and the counts."""
    if isinstance(values, xr.DataArray):
        dataset, values = dataset.assign(_values=values), "_values"
    (sums,) = accumulate(dataset, [(values, values)], client).values()
    value, se = sums.estimate(mean)
    return xr.Dataset({name: value, f"{name}_se": se, "trials": sums.seen, "failed": sums.failed})
