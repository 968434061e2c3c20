"""What an estimate says of the true error."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from simlab.analysis.laws import SAME_VALUE, JointLaw, Source, as_frame, joint_laws, measured_source
from simlab.analysis.measures import badness, measured, name_of, variables_of
from simlab.analysis.pieces import Formula
from simlab.analysis.summary import mean_of
from simlab.errors import InputError, unknown

if TYPE_CHECKING:
    from distributed import Client

_MOST_VALUES, _GROUPS = 256, 40
_SIDES = {"both": abs, "optimistic": lambda gap: -gap, "pessimistic": lambda gap: gap}


def conditional(
    source: Source,
    level: float = 0.95,
    groups: int | None = None,
    measure: str | None = None,
    *,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """What each value of an estimate says of the true error.

    Parameters
    ----------
    source : str, path, xarray.Dataset or pandas.DataFrame
        A store, any selection of one, or the joint law that `exact_joint` gives.
    level : float, default 0.95
        The probability of the upper bound and of the interval.
    groups : int, optional
        Pool the estimates into this many groups of equal width. By default they are pooled into
        40, and only where they take more than 256 values.
    measure : str, optional
        The label of one of the study's `measures`. The columns keep their names.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    pandas.DataFrame
        A row for each cell, rule, estimator and value of `estimated_error`, with that value's
        `probability`. Given that value, it has `true_mean`, `true_variance`, the `upper_bound`,
        the equal-tailed interval from `low` to `high`, `bias` and `rms`. Rows from a store also
        have their count of `trials`. `failed` counts the trials of that cell, rule and estimator
        that gave no value, and so are in no row.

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
    >>> rows = simlab.conditional(result.sel(estimator="resub"))
    >>> rows.query("estimated_error == 0.1").true_mean.round(2).item()
    0.23
    """
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level}")
    if groups is not None and groups < 1:
        raise InputError(f"groups must be at least 1, not {groups}")
    laws = joint_laws(measured_source(source, measure), client)
    frames = [as_frame(labels, law, conditional_rows(law, level, groups)) for labels, law in laws]
    frames = [each for each in frames if len(each)]
    if not frames:
        return pd.DataFrame()
    rows = pd.concat(frames, ignore_index=True)
    failed, is_exact = (
        rows.pop("failed"),
        isinstance(source, pd.DataFrame) and "failed" not in source,
    )
    return rows if is_exact else rows.assign(failed=failed)


def conditional_rows(
    law: JointLaw, level: float, groups: int | None = None
) -> list[dict[str, Any]]:
    values, group = np.unique(law.y.round(7), return_inverse=True)
    if len(values) > 1 and (groups or len(values) > _MOST_VALUES):
        edges = np.linspace(values[0], values[-1], (groups or _GROUPS) + 1)
        group = np.searchsorted(edges[1:-1], law.y)
    rows = []
    for number in np.unique(group):
        given = JointLaw(*(each[group == number] for each in (law.x, law.y, law.probability)))
        true_mean, share = given.mean(given.x), given.probability.sum()
        bound, low, high = given.quantiles([level, (1 - level) / 2, (1 + level) / 2])
        row = {
            "estimated_error": round(given.mean(given.y), 12),
            "probability": share,
            "true_mean": true_mean,
            "true_variance": given.mean((given.x - true_mean) ** 2),
            "upper_bound": bound,
            "low": low,
            "high": high,
            "bias": given.mean(given.y - given.x),
            "rms": given.mean((given.y - given.x) ** 2) ** 0.5,
        }
        rows.append(row if law.trials is None else row | {"trials": round(share * law.trials)})
    return rows


def tail_probability(
    source: Source,
    tolerance: float,
    side: Literal["both", "optimistic", "pessimistic"] = "both",
    measure: str | None = None,
    *,
    client: "Client | None" = None,
) -> xr.Dataset:
    """The probability that an estimate misses the true error by more than a tolerance.

    Parameters
    ----------
    source : str, path, xarray.Dataset or pandas.DataFrame
        A store, any selection of one, or the joint law that `exact_joint` gives.
    tolerance : float
        The largest gap between estimate and truth that is not a miss.
    side : {'both', 'optimistic', 'pessimistic'}, default 'both'
        Which misses count. An `optimistic` estimate looks better than the truth.
    measure : str, optional
        The label of one of the study's `measures`, in place of the error rate.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    xarray.Dataset
        `probability` and its standard error `probability_se`, for each cell, rule and estimator.
        `failed` counts the trials that gave no value, which are left out.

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
    >>> missed = simlab.tail_probability(result, 0.1, side="optimistic")
    >>> round(missed.probability.sel(estimator="resub").item(), 1)
    0.2
    """
    if side not in _SIDES:
        raise InputError(unknown("side", side, _SIDES))
    source = measured_source(source, measure)
    if side != "both" and not badness(source):
        raise InputError(f"`{name_of(source)}` has no {side} side: neither way is better")

    sign = badness(source) or 1

    def misses(deviation: Any) -> Any:
        return _SIDES[side](deviation * sign) > tolerance + SAME_VALUE

    if isinstance(source, pd.DataFrame):
        table = pd.DataFrame(
            labels
            | {"probability": law.mean(misses(law.y - law.x))}
            | {"probability_se": 0.0, "failed": law.failed}
            for labels, law in joint_laws(source)
        )
        dims = list(table.columns[:-3])
        if not dims:
            return table.to_xarray().squeeze(drop=True)
        return (
            table.set_index(dims).to_xarray().reindex({dim: [*table[dim].unique()] for dim in dims})
        )

    function, inputs = variables_of(source).deviation

    def is_missed(estimate: Any, true: Any) -> Any:
        deviation = function(estimate, true)
        return misses(deviation) + 0 * deviation  # a failure stays NaN

    dataset = measured(source, None, "true", "estimated")
    return mean_of(dataset, Formula(is_missed, inputs), "probability", client)
