"""The law of a pair of errors, exact or from stored trials, in bounded memory."""

import math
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
from simlab.analysis.tally_kernels import fill_cells, merge_neighbours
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
_ROOM, _LEAST_POINTS = 2**21, 2**12
"""The values of single quantities that a group of series shares, and the least for each."""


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
        order = np.argsort(self.x, kind="stable")  # which is quick where they rise already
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


class _SortedTally(NamedTuple):
    """The same for one quantity, at a fraction of the cost."""

    values: Floats
    counts: Floats
    failed: int
    most: int
    spacing: float = SAME_VALUE

    @classmethod
    def of(cls, x: Floats, done: Bools, most: int) -> "_SortedTally":
        values = x[done & np.isfinite(x)]
        failed = int(np.count_nonzero(done)) - len(values)
        if len(values) <= most:
            return cls(np.sort(values).astype(float), np.ones(len(values)), failed, most)._merged()
        # Sorting them all would take several times as long as the rest of a summary.
        some = np.sort(values[:: len(values) // 1000]).astype(float)
        low, high = some[[100, -101]]
        spacing = SAME_VALUE * 2 ** math.ceil(math.log2(1 + 2 * (high - low) / SAME_VALUE / most))
        cells = np.zeros((int(2 * (high - low) / spacing) + 2, 2))  # twice as wide as the bulk
        missed = fill_cells(values, np.rint((1.5 * low - high / 2) / spacing), spacing, cells)
        sums, counts = cells.take(np.flatnonzero(cells[:, 1]), axis=0).T
        tails = cls(np.sort(missed), np.ones(len(missed)), 0, most)
        return cls(sums / counts, counts, failed, most, spacing).then(tails)

    def then(self, later: "_SortedTally") -> "_SortedTally":
        values, counts = np.append(self.values, later.values), np.append(self.counts, later.counts)
        order, spacing = values.argsort(kind="stable"), max(self.spacing, later.spacing)
        failed = self.failed + later.failed
        return _SortedTally(values[order], counts[order], failed, self.most, spacing)._merged()

    def _merged(self) -> "_SortedTally":
        values, counts, failed, most, spacing = self
        size = merge_neighbours(values, counts, spacing)
        while size > most:
            spacing *= 2 ** math.ceil(math.log2(size / most))
            size = merge_neighbours(values[:size], counts[:size], spacing)
        return _SortedTally(values[:size].copy(), counts[:size].copy(), failed, most, spacing)

    def law(self) -> JointLaw:
        trials, x = int(self.counts.sum()), self.values.round(7)
        return JointLaw(x, 0 * x, self.counts / max(1, trials), trials, self.failed)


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
    waiting: dict[tuple[int, ...], Any] = {}  # a group of cells may span several rows of them
    for index in np.ndindex(*sizes.values()):
        while index not in waiting and (group := next(groups, None)):
            cells, tallies = group
            series = product(*(range(each.start, each.stop) for each in cells), *methods)
            waiting.update(zip(series, tallies or repeat(_NO_TRIALS), strict=False))
        at = {dim: labels[dim][place] for dim, place in zip(sizes, index, strict=True)}
        tally = waiting.pop(index, _NO_TRIALS)
        yield fixed | at, (tally if meant[index] else _NO_TRIALS).law()


def _tally_piece(quantities: Sequence[Quantity], piece: Piece) -> list[Any]:
    arrays = np.broadcast_arrays(*map(piece.of, quantities), piece.done)
    series = [[each[index] for each in arrays] for index in np.ndindex(arrays[0].shape[:-1])]
    if len(quantities) == 2:
        return [_Tally.of(*each) for each in series]
    most = min(_MOST_POINTS, max(_LEAST_POINTS, _ROOM // len(series)))
    return [_SortedTally.of(x, done, most) for x, done in series]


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
