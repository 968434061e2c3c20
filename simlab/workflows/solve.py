"""The least sample size, or the greatest Bayes error, that meets a target."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from simlab.analysis.labels import check_free
from simlab.caching import cached_property
from simlab.errors import InputError, unknown
from simlab.progress import note
from simlab.runner.run import run
from simlab.science.exact.moments import MEANS
from simlab.spec.loading import Spec
from simlab.spec.study import Study, prepare
from simlab.store.location import StorePath
from simlab.workflows.exact import ExactSummary
from simlab.workflows.targets import CHANCE, Goal

if TYPE_CHECKING:
    from distributed import Client

# Small exact problems are so cheap that a gap is tried at every whole number, up to this many.
_MOST_WHOLE_NUMBERS, _CHEAP_UP_TO = 64, 128


def solve(
    spec: Spec,
    axis: str = "n",
    metric: str = "rms",
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    between: Sequence[float] | None = None,
    chance: float | None = None,
    measure: str | None = None,
    greatest: bool | None = None,
    refine: bool = True,
    simulate: bool = False,
    trials: int | None = None,
    out: StorePath | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """The least value in an axis's range at which a metric meets a target.

    It tries the values that the spec lists, and then searches between them. It uses exact results
    where there are any, and simulates otherwise.

    Parameters
    ----------
    spec : str, path, mapping or Experiment
        A path, a bundled experiment's name, a mapping or an `Experiment`.
    axis : str, default 'n'
        The sweep axis to search, which must be numeric.
    metric : str, default 'rms'
        One of the summary's. Unless the target is a plain `at_most`, `true_mean` replaces `rms`.
        A `bias` counts by its size.
    at_most : float, optional
        The target, as an upper bound. Give this, `at_least` or `between`.
    at_least : float, optional
        The target, as a lower bound.
    between : (float, float), optional
        The target, as a pair of bounds.
    chance : float, optional
        Ask instead that each trial's true value meets those bounds with this probability.
    measure : str, optional
        The label of one of the spec's `measures`, in place of the error rate.
    greatest : bool, optional
        Seek the greatest value instead; by default, where the axis sets the model's Bayes error.
    refine : bool, default True
        After the listed values, search between the first that meets the target and the one before.
    simulate : bool, default False
        Simulate even where there is an exact route.
    trials : int, optional
        Trials in each cell, in place of the spec's.
    out : str or path, optional
        Keep the trials of the listed values in this store, and use those that it has.
    workers : int, optional
        Local workers; one a core by default.
    client : dask.distributed.Client or cluster, optional
        A dask.distributed client or cluster, to compute there instead.

    Returns
    -------
    pandas.DataFrame
        A row for each remaining cell, rule and estimator. The answer stands under the axis's name,
        and is missing where the target is out of reach. `AXIS_low` and `AXIS_high` span a 95%
        interval, with an end missing where it lies outside the range. `holds_beyond` says whether
        no easier value that was tried clearly fails. `failed` counts the trials at the answer that
        gave no value. They count as the worst that the measure can be. If it has no limits, they
        count as the worst that was seen, and at most 1% of the trials may be such.

    Examples
    --------
    >>> import simlab
    >>> spec = {
    ...     "sweep": {"n": [5, 40]},
    ...     "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    ...     "sample": {"n": "$n"},
    ...     "rules": ["histogram"],
    ... }
    >>> int(simlab.solve(spec, "n", "true_mean", at_most=0.25).n.item())
    14
    """
    study = prepare(spec, trials=trials)
    _check_axis(study, axis)
    target = Goal.of(
        study, metric, measure, at_most=at_most, at_least=at_least, between=between, chance=chance
    )
    if out is None:
        study = _without_the_unneeded(study, target)
    if greatest is None:
        greatest = _sets_bayes_error(study, axis)
    listed = None if simulate else _exactly(study, target, workers, client)
    search = _Search(study, axis, target, greatest, listed is not None, workers, client)
    if listed is None:
        listed = search.evaluate(study, out)
    elif out is not None:
        note(f"The answer is exact, so {out} is not used.")
    rows = []
    others = {name: labels for name, labels in study.axes.items() if name != axis}
    for index in np.ndindex(*map(len, others.values())):
        point = dict(zip(others, index, strict=True))
        curves = listed.isel(point)
        if refine and not study.sweep.axes[axis].is_labelled:
            curves = search.refined(curves, point)
        at = {name: others[name][i] for name, i in point.items()}
        rows += [at | labels | search.answer(curve) for labels, curve in search.series(curves)]
    answers = [axis, f"{axis}_low", f"{axis}_high"]
    return pd.DataFrame(rows).astype(dict.fromkeys(answers, "Int64" if search.is_whole else float))


def _check_axis(study: Study, axis: str) -> None:
    if axis not in study.axes:
        raise InputError(unknown("sweep axis", axis, study.axes))
    check_free(study.axes, [f"{axis}_low", f"{axis}_high", "method", "holds_beyond", "note"])
    if isinstance(study.axes[axis][0], str | bool):
        raise InputError(f"the axis {axis!r} is not numeric")


def _without_the_unneeded(study: Study, target: Goal) -> Study:
    """Intervals, other measures, and estimators that the target ignores, would only take time."""
    listed = zip(study.experiment.measures, study.measures, strict=True)
    kept = tuple(block for block, label in listed if label == target.measure)
    study = _changed(study, measures=kept, intervals=(), figure=None) or study
    return study if "estimator" in target.dims else _changed(study, estimators=()) or study


def _changed(study: Study, **changes: Any) -> Study | None:
    """The study with other values of some keys, if that is valid."""
    try:
        return prepare(study.experiment.model_copy(update=changes))
    except InputError:
        return None


def _sets_bayes_error(study: Study, axis: str) -> bool:
    errors = np.reshape(
        [getattr(cell.model, "bayes_error", None) for cell in study.cells], study.sweep.shape
    )
    lines = np.moveaxis(errors, list(study.axes).index(axis), -1)
    return bool((lines == study.axes[axis]).all(axis=-1).any())


def _exactly(
    study: Study, target: Goal, workers: int | None, client: "Client | None"
) -> xr.Dataset | None:
    """The exact summary, if it has the metric for every rule and estimator."""
    metric = target.metric
    if target.measure is not None or metric == CHANCE:
        return None
    try:
        plan = ExactSummary(study, means_only=metric in MEANS)
    except InputError:
        return None
    if plan.study.estimators != study.estimators:
        return None
    summary = plan.compute(workers, client)
    is_whole = metric in MEANS or summary.true_variance.notnull().all()
    return target.curves(summary) if is_whole else None


@dataclass(frozen=True)
class _Search:
    study: Study
    axis: str
    target: Goal
    greatest: bool
    is_exact: bool
    workers: int | None
    client: "Client | None"

    @cached_property
    def is_whole(self) -> bool:
        """Whether the axis counts something. An exponent may be listed in whole numbers too."""
        first, sweep = self.study.axes[self.axis][0], self.study.experiment.sweep
        if not isinstance(first, int) or self.study.sweep.axes[self.axis].is_labelled:
            return isinstance(first, int)
        return _changed(self.study, sweep=sweep | {self.axis: [first + 0.5]}) is None

    def evaluate(self, study: Study, out: StorePath | None = None) -> xr.Dataset:
        if self.is_exact:
            plan = ExactSummary(study, self.target.metric in MEANS)
            return self.target.curves(plan.compute(self.workers, self.client))
        # A cluster's workers share the current folder, but not the machine's temporary one.
        with tempfile.TemporaryDirectory(
            dir=None if self.client is None else Path.cwd()
        ) as scratch:
            store = out or Path(scratch, "solve.zarr")
            result = run(study.experiment, store, workers=self.workers, client=self.client)
            return self.target.summarize(result)

    def series(self, curves: xr.Dataset) -> Iterator[tuple[dict[str, Any], xr.Dataset]]:
        """Each rule's and estimator's curve, in the order of the search."""
        curves = curves.sortby(self.axis, ascending=not self.greatest)
        dims = self.target.dims
        for index in np.ndindex(*(curves.sizes[dim] for dim in dims)):
            curve = curves.isel(dict(zip(dims, index, strict=True)))
            yield {dim: curve[dim].item() for dim in dims}, curve

    def refined(self, curves: xr.Dataset, point: Mapping[str, int]) -> xr.Dataset:
        while wanted := sorted(set(self._values_to_try(curves))):
            sweep: dict[str, Any] = {}
            for name, axis in self.study.sweep.axes.items():
                at = point.get(name, 0)
                sweep[name] = {axis.labels[at]: axis.values[at]} if name in point else wanted
            narrowed = prepare(self.study.experiment.model_copy(update={"sweep": sweep}))
            more = self.evaluate(narrowed).isel(dict.fromkeys(point, 0))
            curves = xr.concat(
                [curves, more], self.axis, join="inner", coords="minimal", compat="override"
            )
        return curves

    def _values_to_try(self, curves: xr.Dataset) -> Iterator[float]:
        """Values just before each place where a curve first meets the target."""
        listed: Any = self.study.axes[self.axis]
        resolution = (listed[-1] - listed[0]) / (10_000 if self.is_exact else 100)
        for _, curve in self.series(curves):
            values = curve[self.axis].values
            for first in {int(meets.argmax()) for meets in self.target.is_met(curve)} - {0}:
                low, high = sorted(values[first - 1 : first + 1].tolist())
                if self.is_whole and high - low <= self.target.resolution * high:
                    continue
                if self.is_whole:
                    parts = _MOST_WHOLE_NUMBERS if self.is_exact and high <= _CHEAP_UP_TO else 3
                    yield from {*np.linspace(low, high, parts + 1).astype(int).tolist()} - {
                        low,
                        high,
                    }
                elif high - low > resolution:
                    yield from np.linspace(low, high, 5)[1:-1].round(12).tolist()

    def answer(self, curve: xr.Dataset) -> dict[str, Any]:
        values, meets = curve[self.axis].values, self.target.is_met(curve)
        maybe, found, surely = (values[m.argmax()].item() if m.any() else None for m in meets)
        maybe = None if meets[0][0] else maybe  # that end lies outside the range
        is_met, shortfalls = found is not None, self.target.shortfalls(curve)
        failed, trials = curve.failed.values, curve.trials.values
        is_sparse = failed > self.target.tolerated * np.maximum(trials, 1)
        shortfalls = np.where(np.isnan(shortfalls) | is_sparse, np.inf, shortfalls)
        at = int(meets[1].argmax()) if is_met else int(np.lexsort([failed, shortfalls])[0])
        failing = values[at:][~meets[0][at:]]
        if not is_met and np.isinf(shortfalls[at]):
            remark = "" if is_sparse[at] else "the metric has no value"
        elif not is_met:
            best = self.target.values(curve)[at]
            remark = f"out of reach: the best is {best:.4g}, at {self.axis} = {values[at]:g}"
        elif failing.size:
            remark = f"not monotone: it fails again, last at {self.axis} = {failing[-1]:g}"
        else:
            remark = "" if at else "met at the edge of the range, and perhaps past it"
        # The value before the answer may have been passed over for its missing trials alone.
        gaps = [
            f"at {self.axis} = {values[each]:g}, {failed[each]:,} of {trials[each]:,} trials have "
            f"no value, {'too many to judge' if is_sparse[each] else 'and count as the worst'}"
            for each in ([at - 1, at] if at and is_met and is_sparse[at - 1] else [at])
            if failed[each]
        ]
        metrics = self.target.metric, f"{self.target.metric}_se"
        columns = {
            f"{self.axis}_low": surely if self.greatest else maybe,
            f"{self.axis}_high": maybe if self.greatest else surely,
            **{name: curve[name].values[at] if is_met else np.nan for name in metrics},
            "failed": int(failed[at]),
            "method": "exact" if self.is_exact else "simulation",
            "holds_beyond": is_met and not failing.size,
            "note": "; ".join(filter(None, [remark, *gaps])),
        }
        return {self.axis: found} | columns
