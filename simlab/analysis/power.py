"""How often tests reject, beside the truth that they speak of."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import check_free
from simlab.analysis.measures import has_meaning, measured, variables_of
from simlab.analysis.pieces import BOOKKEEPING, Formula
from simlab.analysis.sums import accumulate, mean
from simlab.errors import InputError
from simlab.store.reading import Result, as_dataset, as_lazy

if TYPE_CHECKING:
    from distributed import Client

MEANINGS = {
    "power": "share of trials whose p-value is at or below alpha",
    "true_mean": "mean true value of the test's measure",
    "true_difference": "mean true value, less that of the rule that the test is against",
}


def power(result: Result, alpha: float = 0.05, *, client: "Client | None" = None) -> xr.Dataset:
    """How often each of a study's `tests` rejects, over its axes, `rule` and `test`.

    Where the null hypothesis is true, that is the test's size, which should not exceed `alpha`.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or any selection of one.
    alpha : float, default 0.05
        The significance level.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    xarray.Dataset
        `power` is the share of the trials whose p-value is at or below `alpha`. `true_mean` is the
        rule's mean true value of the test's measure, and `true_difference` is that less the value
        of the rule that the test is `against`. Each has its Monte Carlo standard error as
        `NAME_se`. `failed` counts the `trials` that have no p-value, which do not reject.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.1},
    ...     "sample": {"n": 40},
    ...     "rules": ["histogram"],
    ...     "tests": ["permutation"],
    ... }
    >>> result = simlab.run(spec, "study.zarr", trials=200)
    >>> bool(simlab.power(result).power.item() > 0.9)
    True
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must be strictly between 0 and 1, not {alpha}")
    dataset = as_dataset(result)
    if not has_tests(dataset):
        raise InputError("the result has no p-values; list some `tests`, and run again")
    dataset, aims = as_lazy(dataset, "p_value"), json.loads(dataset.attrs["tests"])
    if dataset.test.ndim:
        labels = dataset.test.values.tolist()
        parts = [_of_one_test(dataset.sel(test=each), aims[each], alpha, client) for each in labels]
        found = xr.concat(parts, "test").transpose(..., "test")
    else:
        found = _of_one_test(dataset, aims[dataset.test.item()], alpha, client)
    if not any(aim["against"] for aim in aims.values()):
        found = found.drop_vars(["_true_difference", "_true_difference_se"])
    names = {name: str(name).removeprefix("_") for name in found}
    check_free(found.coords, names.values())
    return found.rename(names).assign_attrs(dataset.attrs, alpha=alpha)


def has_tests(dataset: xr.Dataset) -> bool:
    return "p_value" in dataset and "tests" in dataset.attrs


def _of_one_test(
    dataset: xr.Dataset, aim: dict[str, Any], alpha: float, client: "Client | None"
) -> xr.Dataset:
    view = measured(dataset, aim["measure"], "true")
    true = variables_of(view).true
    others = [name for name in view.coords if name in ("estimator", "interval", "measure")]
    view = view[[true, *(name for name in BOOKKEEPING if name in view.data_vars)]]
    view = view.assign(p_value=dataset.p_value.variable).drop_vars(others, errors="ignore")
    view = view.assign_coords(test=dataset.test.variable)
    quantities: dict[str, Any] = {
        "power": Formula(partial(rejects, alpha=alpha), ("p_value",)),
        "true_mean": true,
    }
    if view.rule.ndim and aim["against"] in view.rule.values:
        view["_against"] = view[true].sel(rule=aim["against"], drop=True)
        quantities["true_difference"] = Formula(np.subtract, (true, "_against"))
    pairs = [(each, each) for each in (*quantities.values(), "p_value")]
    sums = accumulate(view, pairs, client)
    counts = sums["p_value", "p_value"]
    is_meant, found = has_meaning(counts.grid, view), {}
    for name, meaning in MEANINGS.items():
        missing = np.nan * counts.grid, np.nan * counts.grid
        value, se = sums[each, each].estimate(mean) if (each := quantities.get(name)) else missing
        found[f"_{name}"] = value.where(is_meant).assign_attrs(long_name=meaning)
        found[f"_{name}_se"] = se.where(is_meant)
    return xr.Dataset(found | {"_trials": counts.seen, "_failed": counts.failed})


def rejects(p_values: Any, alpha: float) -> Any:
    """A store's p-value of 5/100 is 0.05 in single precision, which is over the double 0.05."""
    return (p_values.astype(np.float32) <= np.float32(alpha)).astype(np.float32)
