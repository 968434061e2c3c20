"""The law of a pair of errors, exact or from stored trials, in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from simlab.analysis.labels import beside
from simlab.analysis.measures import name_of
from simlab.analysis.pieces import METHOD_DIMS, cell_dims, pieces
from simlab.analysis.quantities import measured, quantity, with_done
from simlab.errors import InputError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.store.reading import Result, as_lazy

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

    def quantiles(self, levels: Sequence[float] | Floats) -> Floats:
        """For each level, the least x with that much probability at or below it."""
        if not len(self.x):
            return np.full(len(levels), np.nan)
        order = np.argsort(self.x)
        below = self.probability[order].cumsum()
        return self.x[order][np.searchsorted(below, np.multiply(levels, below[-1] * (1 - 1e-11)))]

    def mean(self, values: Floats | Bools) -> float:
        return float(np.average(values, weights=self.probability))


class _Tally:
    """Counts distinct pairs. When they grow too many, neighbours merge into their mean."""

    def __init__(self) -> None:
        self.points = np.empty((3, 0))
        self.spacing = SAME_VALUE

    def add(self, x: Floats, y: Floats) -> None:
        valid = np.isfinite(x + y)
        self._merge(np.hstack([self.points, [x[valid], y[valid], np.ones(valid.sum())]]))
        while self.points.shape[1] > _MOST_POINTS:
            self.spacing *= 2
            self._merge(self.points)

    def _merge(self, points: Floats) -> None:
        x, y, counts = points
        column, _ = pd.factorize(np.rint(x / self.spacing))
        row, rows = pd.factorize(np.rint(y / self.spacing))
        cell, _ = pd.factorize(column * len(rows) + row)
        total = np.bincount(cell, counts)
        means = (np.bincount(cell, each * counts) / total for each in (x, y))
        self.points = np.stack([*means, total])

    def law(self) -> JointLaw:
        x, y, counts = self.points[:, np.lexsort(self.points[:2].round(7))]
        return JointLaw(x.round(7), y.round(7), counts / max(1, counts.sum()), int(counts.sum()))


def measured_source(source: Source, measure: str | None) -> xr.Dataset | pd.DataFrame:
    """A view of one measure. A joint law is of one already."""
    if not isinstance(source, pd.DataFrame):
        return measured(source, measure)
    if measure not in (None, name_of(source)):
        raise InputError(f"this joint law is of `{name_of(source)}`, not of `{measure}`")
    return source


def joint_laws(source: Source) -> Iterator[tuple[Labels, JointLaw]]:
    """The law of (true, estimated) error for each cell, rule and estimator."""
    if not isinstance(source, pd.DataFrame):
        dataset = as_lazy(source, *COLUMNS[:2])
        yield from _tally(with_done(dataset, _y=dataset.estimated_error, _x=dataset.true_error))
        return
    if missing := [name for name in COLUMNS if name not in source]:
        raise InputError(f"not a joint law: it has no `{missing[0]}`")
    keys = [name for name in source.columns if name not in COLUMNS]
    for labels, rows in source.groupby(keys, sort=False) if keys else [((), source)]:
        true, estimated, probability = (rows[name].to_numpy(float) for name in COLUMNS)
        yield dict(zip(keys, labels, strict=True)), JointLaw(true, estimated, probability)


def laws_of(dataset: xr.Dataset, values: xr.DataArray) -> Iterator[tuple[Labels, JointLaw]]:
    """The law of one quantity of a result, as x, for each of its series."""
    return _tally(with_done(dataset, _x=values))


def _tally(dataset: xr.Dataset) -> Iterator[tuple[Labels, JointLaw]]:
    """Of the variables `_x` and `_y`, whose names no axis can have."""
    names = [name for name in ("_y", "_x") if name in dataset]
    axes = cell_dims(dataset, names)
    methods = [dim for dim in METHOD_DIMS if dim in dataset.dims]
    shape = [dataset.sizes.get(dim, 1) for dim in METHOD_DIMS]
    fixed = {str(name): each.item() for name, each in dataset.coords.items() if not each.ndim}
    for index in product(*(range(dataset.sizes[axis]) for axis in axes)):
        cell = dataset.isel(dict(zip(axes, index, strict=True)))
        tallies = {series: _Tally() for series in np.ndindex(*shape)}
        for piece in pieces(cell, names):
            arrays = piece.values["_x"], piece.values.get("_y", 0.0), piece.done
            x, y, done = np.broadcast_arrays(*arrays)
            for series, tally in tallies.items():
                tally.add(x[series][done[series]], y[series][done[series]])
        for series, tally in tallies.items():
            at = dict(zip((*axes, *METHOD_DIMS), (*index, *series), strict=True))
            labels = {dim: dataset[dim].values.tolist()[at[dim]] for dim in (*axes, *methods)}
            yield fixed | labels, tally.law()


def joint_law(result: Result, measure: str | None = None) -> pd.DataFrame:
    """The joint law of true and estimated error in a result, laid out as `exact_joint` does.

    A series keeps up to 262,144 distinct pairs; past that, neighbours merge into their mean.
    For a `measure` the columns keep their names, and hold its true and estimated values.
    """
    dataset = measured(result, measure)
    frames = (
        pd.DataFrame(labels | dict(zip(COLUMNS, law, strict=False)))
        for labels, law in joint_laws(dataset)
    )
    joint = pd.concat(frames, ignore_index=True)
    joint.attrs = dict(dataset.attrs)
    return joint


def quantiles(
    result: Result,
    levels: float | Sequence[float] = (0.05, 0.5, 0.95),
    of: str = "true_error",
    measure: str | None = None,
) -> xr.DataArray:
    """Quantiles over the trials: the least value with that share of trials at or below it.

    `of` is a stored variable, `deviation` (estimated − true error) or `estimator_rms`. With a
    `measure`, `true_error`, `estimated_error` and `deviation` stand for its values.
    Past 262,144 distinct values they are good to about 10⁻⁵ of the range.
    """
    wanted = np.atleast_1d(np.asarray(levels, float))
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise InputError(f"levels must be from 0 to 1, not {levels}")
    dataset = measured(result, measure)
    values = quantity(dataset, of)
    found = [law.quantiles(wanted) for _, law in laws_of(dataset, values)]
    dims = [
        *cell_dims(values.to_dataset(name="_x"), ["_x"]),
        *(d for d in METHOD_DIMS if d in values.dims),
    ]
    coordinates = {name: each for name, each in values.coords.items() if "trial" not in each.dims}
    grid = np.reshape(found, [*(values.sizes[dim] for dim in dims), len(wanted)])
    (along,) = beside(coordinates, {"quantile": None})
    array = xr.DataArray(grid, coordinates | {along: wanted}, [*dims, along], of)
    return array if np.ndim(levels) else array.squeeze(along)
