"""How much of an estimate's variance comes from its own random splits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from simlab.analysis.labels import positions
from simlab.analysis.measures import has_meaning, measured, name_of, variables_of
from simlab.errors import InputError
from simlab.runner.replay import study_of
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.numerics.arrays import Floats
from simlab.science.simulation import batch_length
from simlab.spec.loading import Spec
from simlab.store.reading import Result


def internal_variance(
    result: Result, trials: int = 2000, spec: Spec | None = None, measure: str | None = None
) -> xr.Dataset:
    """Measure how much each estimate varies with its random splits, when the sample is fixed.

    The study's first samples are drawn again, and each estimate is made twice, with independent
    splits. The result is 0 for an estimator without randomness, such as leave-one-out.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or a selection of its Dataset.
    trials : int, default 2000
        The number of samples to use for each combination of the axes' values.
    spec : str, path, dict or Experiment, optional
        The study's spec. It is needed only if the study uses your own code.
    measure : str, optional
        The label of one of the study's measures. The default is the error rate.

    Returns
    -------
    xarray.Dataset
        The mean variance given the sample, `internal_variance`, and its standard error,
        `internal_variance_se`.

    Examples
    --------
    >>> import simlab
    >>> model = {"kind": "zipf", "bins": 8, "bayes_error": 0.2}
    >>> spec = {"model": model, "sample": {"n": 20}, "rules": ["histogram"]}
    >>> result = simlab.run(spec | {"estimators": ["loo", "cv"]}, "study.zarr", trials=100)
    >>> found = simlab.internal_variance(result, trials=100)
    >>> (found.internal_variance > 0).values.tolist()
    [[False, True]]
    """
    if trials < 2:
        raise InputError(f"trials must be at least 2, not {trials}")
    dataset = measured(result, measure, "estimated")
    if not dataset.sizes.get("trial"):
        raise InputError("the selection has no `trial` dimension, or an empty one")
    study = study_of(result, spec)
    grid = dataset[variables_of(dataset).estimated].isel(trial=0, drop=True)
    dims = {**study.axes, "rule": study.rules, "estimator": study.estimators}
    if dropped := [dim for dim in dims if dim not in grid.coords]:
        raise InputError(f"the selection has lost its `{dropped[0]}` label")
    found = np.full((2, *grid.shape), np.nan)
    failed = np.zeros(grid.shape, int)
    for index in map(tuple, np.argwhere(has_meaning(grid, dataset).values)):
        point = grid[index]
        *at, rule, estimator = positions(dims, {dim: point[dim].item() for dim in dims}).values()
        cell = study.cells[np.ravel_multi_index(tuple(at), study.sweep.shape)]
        by_label = {each.label: each for each in (ERROR_RATE, *cell.measures)}
        chosen = by_label[name_of(dataset)] if "measure" in dataset.attrs else ERROR_RATE
        estimate = partial(cell.estimators[estimator].estimate_of, measure=chosen)
        gaps = _half_squared_gaps(cell, rule, estimate, trials)
        found[:, *index] = _mean_and_error(gaps, cell.samples_per_distribution)
        failed[index] = np.count_nonzero(~np.isfinite(gaps))
    names = ("internal_variance", "internal_variance_se")
    variables = {name: (grid.dims, each) for name, each in zip(names, found, strict=True)}
    return xr.Dataset(variables | {"failed": (grid.dims, failed)}, grid.coords)


def _half_squared_gaps(
    cell: Cell, rule: int, estimate: Callable[[Trained], Floats], trials: int
) -> Floats:
    length, gaps = batch_length(cell), []
    for start in range(0, trials, length):
        first = Batch(cell, range(start, min(start + length, trials))).trained(rule)
        again = first.sample.but(streams=first.sample.streams.child("again"))
        # The coins of a random rule belong to the classifier, not to the estimator.
        second = replace(first, sample=again, fitted=first.classifiers)
        gaps.append(estimate(first) - estimate(second))
    return np.concatenate(gaps) ** 2 / 2


def _mean_and_error(values: Floats, per_distribution: int) -> tuple[float, float]:
    valid = np.flatnonzero(np.isfinite(values))
    if not valid.size:
        return np.nan, np.nan
    mean = values[valid].mean()
    sums = np.bincount(valid // per_distribution, values[valid] - mean)
    return mean, np.sqrt(len(sums)) * sums.std(ddof=1) / len(valid) if len(sums) > 1 else np.nan
