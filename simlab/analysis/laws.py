"""The law of a pair of errors, exact or from stored trials, in bounded memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product, repeat
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from simlab.analysis.labels import check_free
from simlab.analysis.left_out import FAILED, is_meant
from simlab.analysis.measures import measured, name_of, variables_of
from simlab.analysis.pieces import (
    METHOD_DIMS,
    Piece,
    Quantity,
    inputs,
    reduce_trials,
    series_grid,
    series_sizes,
)
from simlab.analysis.quantities import quantity
from simlab.errors import InputError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.store.reading import Result

if TYPE_CHECKING:
    from distributed import Client

Source: TypeAlias = Result | pd.DataFrame
"""A result, or a joint law as `exact_joint` gives it."""
Labels = dict[str, Any]

COLUMNS = ("true_error", "estimated_error", "probability")
SAME_VALUE = 1e-7
"""Stored errors are float32, so values closer than this are one."""
_MOST_POINTS = 2**18


class JointLaw(NamedTuple):
    x: Floats
    y: Floats
    probability: Floats
    trials: int | None = None
    """How many it was counted from, unless it is exact."""
    failed: int = 0
    """How many more gave no value."""

    def quantiles(self, levels: Sequence[float] | Floats) -> Floats:
        """For each level, the least x with that much probability at or below it."""
        if not len(self.x):
            return np.full(len(levels), np.nan)
        order = np.argsort(self.x)
        below = self.probability[order].cumsum()
        return self.x[order][np.searchsorted(below, np.multiply(levels, below[-1] * (1 - 1e-11)))]

    def mean(self, values: Floats | Bools) -> float:
        return float(np.average(values, weights=self.probability)) if len(values) else np.nan


class _Tally(NamedTuple):
    """Counts distinct pairs. When they grow too many, neighbours merge into their mean."""

    points: Floats
    """The rows are x, y and their count."""
    failed: int = 0
    spacing: float = SAME_VALUE

    @classmethod
    def of(cls, x: Floats, y: Floats, done: Bools) -> "_Tally":
        valid = done & np.isfinite(x + y)
        points = np.stack([x[valid], y[valid], np.ones(valid.sum())])
        return cls(points, int(done.sum() - valid.sum()))._merged()

    def then(self, later: "_Tally") -> "_Tally":
        points = np.hstack([self.points, later.points])
        return _Tally(
            points, self.failed + later.failed, max(self.spacing, later.spacing)
        )._merged()

    def _merged(self) -> "_Tally":
        x, y, counts = self.points
        column, _ = pd.factorize(np.rint(x / self.spacing))
        row, rows = pd.factorize(np.rint(y / self.spacing))
        cell, _ = pd.factorize(column * len(rows) + row)
        total = np.bincount(cell, counts)
        points = np.stack([*(np.bincount(cell, each * counts) / total for each in (x, y)), total])
        if len(total) > _MOST_POINTS:
            return _Tally(points, self.failed, 2 * self.spacing)._merged()
        return _Tally(points, self.failed, self.spacing)

    def law(self) -> JointLaw:
        x, y, counts = self.points[:, np.lexsort(self.points[:2].round(7))]
        trials = int(counts.sum())
        return JointLaw(x.round(7), y.round(7), counts / max(1, trials), trials, self.failed)


_NO_TRIALS = _Tally(np.empty((3, 0)))


def measured_source(source: Source, measure: str | None) -> xr.Dataset | pd.DataFrame:
    """A view of one measure. A joint law is of one already."""
    if not isinstance(source, pd.DataFrame):
        return measured(source, measure)
    if measure not in (None, name_of(source)):
        raise InputError(f"this joint law is of `{name_of(source)}`, not of `{measure}`")
    return source


def joint_laws(source: Source, client: "Client | None" = None) -> Iterator[tuple[Labels, JointLaw]]:
    """The law of (true, estimated) error for each cell, rule and estimator."""
    if not isinstance(source, pd.DataFrame):
        view = measured(source, None, "true", "estimated")
        own = variables_of(view)
        yield from laws_of(view, own.true, own.estimated, client=client)
        return
    if missing := [name for name in COLUMNS if name not in source]:
        raise InputError(f"not a joint law: it has no `{missing[0]}`")
    keys = label_columns(source)
    for labels, rows in source.groupby(keys, sort=False) if keys else [((), source)]:
        true, estimated, probability = rows[[*COLUMNS]].dropna().to_numpy(float).T
        failed = int(rows[FAILED].max()) if FAILED in rows else 0
        law = JointLaw(true, estimated, probability, failed=failed)
        yield dict(zip(keys, labels, strict=True)), law


def label_columns(law: pd.DataFrame) -> list[str]:
    return [name for name in law.columns if name not in (*COLUMNS, FAILED)]


def as_frame(labels: Labels, law: JointLaw, columns: Any) -> pd.DataFrame:
    """The rows of one series. If all its trials failed, a row of gaps is left to say so."""
    frame = pd.DataFrame(columns)
    frame = frame.reindex([0]) if frame.empty and law.failed else frame
    check_free(labels, frame)
    return pd.DataFrame(labels | dict(frame) | {FAILED: law.failed}, frame.index)


def laws_of(
    dataset: xr.Dataset, *quantities: Quantity, client: "Client | None" = None
) -> Iterator[tuple[Labels, JointLaw]]:
    """The law of one quantity, as x, or of two, for each series in the order of `series_sizes`."""
    sizes = series_sizes(dataset, quantities)
    fixed = {str(name): each.item() for name, each in dataset.coords.items() if not each.ndim}
    labels = {dim: dataset[dim].values.tolist() for dim in sizes}
    methods = [range(sizes[dim]) for dim in METHOD_DIMS if dim in sizes]
    dataset = dataset.drop_vars("distribution", errors="ignore")
    meant = is_meant(series_grid(dataset, sizes), dataset, quantities)
    groups = reduce_trials(dataset, inputs(quantities), partial(_tally_piece, quantities), client)
    waiting: dict[tuple[int, ...], _Tally] = {}  # a group of cells may span several rows of them
    for index in np.ndindex(*sizes.values()):
        while index not in waiting and (group := next(groups, None)):
            cells, tallies = group
            series = product(*(range(each.start, each.stop) for each in cells), *methods)
            waiting.update(zip(series, tallies or repeat(_NO_TRIALS), strict=False))
        at = {dim: labels[dim][place] for dim, place in zip(sizes, index, strict=True)}
        tally = waiting.pop(index, _NO_TRIALS)
        yield fixed | at, (tally if meant[index] else _NO_TRIALS).law()


def _tally_piece(quantities: Sequence[Quantity], piece: Piece) -> list[_Tally]:
    values = [*map(piece.of, quantities), np.zeros(1)]
    x, y, done = np.broadcast_arrays(*values[:2], piece.done)
    return [_Tally.of(x[each], y[each], done[each]) for each in np.ndindex(x.shape[:-1])]


def joint_law(
    result: Result, measure: str | None = None, *, client: "Client | None" = None
) -> pd.DataFrame:
    """The share of the trials at each pair of true and estimated error.

    Each cell, rule and estimator keeps up to 262,144 distinct pairs. Past that, neighbours merge
    into their mean.

    Parameters
    ----------
    result : str, path or xarray.Dataset
        A store, or any selection of one.
    measure : str, optional
        The label of one of the study's `measures`. The columns keep their names.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, whose workers then read the trials.

    Returns
    -------
    pandas.DataFrame
        The labels, `true_error`, `estimated_error` and `probability`, as `exact_joint` gives them.
        `failed` counts the trials of that cell, rule and estimator that gave no pair.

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
    >>> law = simlab.joint_law(result.sel(estimator="loo"))
    >>> float(law.probability.sum().round(6))
    1.0
    """
    dataset = measured(result, measure)
    frames = (
        as_frame(labels, law, dict(zip(COLUMNS, law, strict=False)))
        for labels, law in joint_laws(dataset, client)
    )
    joint = pd.concat(frames, ignore_index=True)
    joint.attrs = dict(dataset.attrs)
    return joint


def quantiles(
    result: Result,
    levels: float | Sequence[float] = (0.05, 0.5, 0.95),
    of: str = "true_error",
    measure: str | None = None,
    *,
    client: "Client | None" = None,
) -> xr.DataArray:
    """Quantiles over the trials: the least value with that share of trials at or below it.

    They are exact up to 262,144 distinct values, and good to about 10⁻⁵ of the range past that.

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
        Over the dimensions of that quantity, with `quantile` in place of `trial`. Its coordinate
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
    >>> round(simlab.quantiles(result, 0.5).item(), 2)
    0.25
    """
    wanted = np.atleast_1d(np.asarray(levels, float))
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise InputError(f"levels must be from 0 to 1, not {levels}")
    dataset, values = quantity(measured(result, measure), of)
    grid = series_grid(dataset, series_sizes(dataset, [values]))
    check_free(grid.coords, ["quantile"])
    found, failed = np.empty((*grid.shape, len(wanted))), np.empty(grid.shape, int)
    laws = laws_of(dataset, values, client=client)
    for index, (_, law) in zip(np.ndindex(grid.shape), laws, strict=True):
        found[index], failed[index] = law.quantiles(wanted), law.failed
    coordinates = {**grid.coords, "quantile": wanted, FAILED: (grid.dims, failed)}
    array = xr.DataArray(found, coordinates, [*grid.dims, "quantile"], of)
    return array if np.ndim(levels) else array.squeeze("quantile")
