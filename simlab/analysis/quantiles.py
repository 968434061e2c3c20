"""Quantiles over the trials, with their standard errors, in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import check_free
from simlab.analysis.laws import JointLaw, laws_of
from simlab.analysis.left_out import FAILED
from simlab.analysis.measures import measured
from simlab.analysis.pieces import Formula, Quantity, inputs, series_grid, series_sizes
from simlab.analysis.quantities import quantity
from simlab.analysis.sums import accumulate, mean
from simlab.errors import InputError
from simlab.science.numerics.arrays import Floats
from simlab.store.reading import Result

if TYPE_CHECKING:
    from distributed import Client

_REACH = 1.96
_INFLATIONS = 2.0 ** np.arange(16)
"""Factors by which shared distributions may raise the standard error of a share of the trials."""


def quantiles(
    result: Result,
    levels: float | Sequence[float] = (0.05, 0.5, 0.95),
    of: str = "true_error",
    measure: str | None = None,
    *,
    client: "Client | None" = None,
) -> xr.DataArray:
    """Quantiles over the trials: the least value with that share of trials at or below it.

    Memory is bounded, so past some thousands of distinct values, near neighbours may be merged.
    That moves a quantile by about 10⁻⁵ of the values' range, or 10⁻³ in a sweep of many cells.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or any selection of one.
    levels : float or list of float, default (0.05, 0.5, 0.95)
        One share from 0 to 1, or several.
    of : str, default 'true_error'
        A stored variable, `deviation` (estimated − true error) or `estimator_rms`.
    measure : str, optional
        The label of one of the study's `measures`. `true_error`, `estimated_error` and `deviation`
        then stand for its values.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    xarray.DataArray
        Over the dimensions of that quantity, with `quantile` in place of `trial`. Two coordinates
        go with it: the Monte Carlo standard errors, named as in `true_error_se`, and `failed`,
        which counts the trials that gave no value and are left out.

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
    >>> round(simlab.quantiles(result, 0.5).item(), 2)
    0.25
    """
    wanted = np.atleast_1d(np.asarray(levels, float))
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise InputError(f"levels must be from 0 to 1, not {levels}")
    view, values = quantity(measured(result, measure), of)
    check_free(series_sizes(view, [values]), ["quantile", f"{of}_se"])
    found, errors, failed = _with_errors(view, values, wanted, client)
    dims = [*failed.dims, "quantile"]
    beside = {"quantile": wanted, FAILED: failed.variable, f"{of}_se": (dims, errors)}
    array = xr.DataArray(found, {**failed.coords, **beside}, dims, of)
    return array if np.ndim(levels) else array.squeeze("quantile")


def quantile_metrics(
    view: xr.Dataset, of: str, levels: Mapping[str, float], client: "Client | None"
) -> Iterator[tuple[str, xr.DataArray, xr.DataArray, xr.DataArray]]:
    """For each name in `levels`: it, the quantile, its standard error and the trials left out."""
    found, errors, failed = _with_errors(*quantity(view, of), np.array([*levels.values()]), client)
    for place, name in enumerate(levels):
        yield name, *(failed.copy(data=each[..., place]) for each in (found, errors)), failed  # type: ignore[misc]


def _with_errors(
    view: xr.Dataset, values: Quantity, levels: Floats, client: "Client | None"
) -> tuple[Floats, Floats, xr.DataArray]:
    """Two (…, levels) arrays, and the counts of the trials left out."""
    grid = series_grid(view, series_sizes(view, [values]))
    inflations = _INFLATIONS[: None if "distribution" in view.variables else 1]
    found, counts = np.empty((*grid.shape, len(levels))), np.empty((2, *grid.shape), int)
    errors = np.empty((*found.shape, len(inflations)))
    laws = laws_of(view, values, client=client)
    for index, (_, law) in zip(np.ndindex(grid.shape), laws, strict=True):
        found[index], errors[index] = _woodruff(law, levels, inflations)
        counts[:, *index] = law.trials, law.failed
    if len(inflations) > 1:
        for place in range(len(levels)):
            factors = _inflation(view, values, grid.copy(data=found[..., place]), counts[0], client)
            for index in np.ndindex(grid.shape):
                own = errors[index][place]
                own[0] = np.interp(factors[index], inflations, own)
    return found, errors[..., 0], grid.copy(data=counts[1])


def _woodruff(law: JointLaw, levels: Floats, inflations: Floats) -> tuple[Floats, Floats]:
    """A standard error is that of the share below, times the slope of the quantiles (1952)."""
    spreads = np.sqrt(levels * (1 - levels) / max(1, law.trials or 0))[:, None] * inflations
    ends = (levels[:, None] + _REACH * np.array([-spreads, spreads])).clip(0, 1)
    found = law.quantiles(np.append(levels, ends))
    low, high = found[len(levels) :].reshape(ends.shape)
    with np.errstate(invalid="ignore"):
        errors = spreads * (high - low) / (ends[1] - ends[0])
    return found[: len(levels)], errors if (law.trials or 0) > 1 else errors * np.nan


def _inflation(
    view: xr.Dataset, values: Quantity, cuts: xr.DataArray, trials: Any, client: "Client | None"
) -> Floats:
    """The standard error of the share at or below the cuts, over that of independent trials."""

    def is_below(*arrays: Any) -> Any:
        own = arrays[0] if isinstance(values, str) else values.function(*arrays[:-1])
        return np.where(np.isfinite(own), own <= arrays[-1] + 1e-7, np.nan)

    pair = (Formula(is_below, (*inputs([values]), "_cuts")),) * 2
    (sums,) = accumulate(view.assign(_cuts=cuts), [pair], client).values()
    share, se = (each.transpose(*cuts.dims).values for each in sums.estimate(mean))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(share < 1, se / np.sqrt(share * (1 - share) / trials), 1 + 0 * se)
