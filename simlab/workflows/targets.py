"""What `solve` aims at: bounds on a metric, or the chance that a true value keeps within them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any, Self

import numpy as np
import xarray as xr

from simlab.analysis.laws import SAME_VALUE
from simlab.analysis.left_out import left_out
from simlab.analysis.measures import measured, variables_of
from simlab.analysis.summary import STATISTICS, mean_of, summarize
from simlab.errors import InputError
from simlab.science.measures.base import ERROR_RATE
from simlab.science.numerics.arrays import Bools, Floats
from simlab.spec.study import Study
from simlab.variables import METRICS

CHANCE = "chance"
_Z = 1.96
# These are at their worst when all the trials without a value lie at one of the measure's limits.
_WORST_AT_A_LIMIT = {CHANCE, "true_mean", "optimal_error_mean", "estimate_mean", "bias", "rms"}
_FEW = 0.01


@dataclass(frozen=True)
class Goal:
    metric: str
    """One of the summary's, or CHANCE."""
    measure: str | None
    low: float
    high: float
    chance: float | None
    limits: tuple[float, float]
    """The least and the greatest value that the measure can have."""

    @classmethod
    def of(
        cls,
        study: Study,
        metric: str,
        measure: str | None,
        *,
        at_most: float | None,
        at_least: float | None,
        between: Sequence[float] | None,
        chance: float | None,
    ) -> Self:
        low, high = _bounds(at_most, at_least, between)
        measure = None if measure == "error" and measure not in study.measures else measure
        if metric == "rms" and (at_most is None or chance is not None):
            metric = "true_mean"  # nobody wants an RMS to be large
        if chance is None:
            study.check_metric(metric, measure)
            return cls(metric, measure, low, high, None, _limits(study, measure))
        if not 0 < chance < 1:
            raise InputError(f"the chance must be between 0 and 1, not {chance}")
        if metric != "true_mean":
            raise InputError(f"a chance is about each trial's true value, not about `{metric}`")
        study.check_measure(measure)
        return cls(CHANCE, measure, low, high, chance, (0, 1))

    @property
    def dims(self) -> tuple[str, ...]:
        """There is an answer for each label of these."""
        return ("rule",) if self.metric == CHANCE else METRICS[self.metric].dims

    @property
    def resolution(self) -> float:
        """The share of a count to which it is sought. Finer steps would mostly chase noise."""
        # The error's own metrics are sought to the unit, which exact results can afford.
        return 0 if self.measure is None and self.chance is None else 0.02

    @property
    def tolerated(self) -> float:
        """The share of the trials that may lack a value. Where nothing bounds the harm, few may."""
        is_bounded = self.metric in _WORST_AT_A_LIMIT and np.isfinite(self.limits).all()
        return math.inf if is_bounded else _FEW

    def curves(self, summary: xr.Dataset) -> xr.Dataset:
        """The metric, its standard error, and the counts of its trials."""
        failed = left_out(summary, self.metric)
        trials = xr.zeros_like(failed) + summary.trials
        return summary[[self.metric, f"{self.metric}_se"]].assign(failed=failed, trials=trials)

    def summarize(self, result: xr.Dataset) -> xr.Dataset:
        """The `curves` of a result, in which each trial without a value counts as the worst."""
        view = measured(result, self.measure)
        if self.metric == CHANCE:
            true = view[name := variables_of(view).true].astype(float)
            is_good = (true >= self.low - SAME_VALUE) & (true <= self.high + SAME_VALUE)
            failed = mean_of(view, name, CHANCE).failed
            return self.curves(mean_of(view, is_good.astype(float), CHANCE).assign(failed=failed))
        worst = self.curves(summarize(view))
        for filled in self._with_gaps_at_the_limits(view) if worst.failed.any() else ():
            other = self.curves(summarize(filled)).assign(failed=worst.failed)
            is_worse = self.shortfalls(other) > self.shortfalls(worst)
            worst = other.where(worst[self.metric].copy(data=is_worse), worst)
        return worst

    def _with_gaps_at_the_limits(self, view: xr.Dataset) -> Iterator[xr.Dataset]:
        """Each way to fill the gaps that may be the worst."""
        names = dict.fromkeys(map(str, STATISTICS[self.metric][0](variables_of(view))))
        known = {name: view[name].where(abs(view[name]) < math.inf) for name in names}
        ends = {name: self._ends(values) for name, values in known.items()}
        for corner in product(*ends.values()):
            yield view.assign(
                {n: known[n].fillna(end) for n, end in zip(names, corner, strict=True)}
            )
        if len(names) == 2:  # the estimate as far from the true value as it can be, trial by trial
            for name, other in permutations(names):
                low, high = ends[name]
                known[name] = known[name].fillna(
                    xr.where(known[other] > (low + high) / 2, low, high)
                )
            yield view.assign(known)

    def _ends(self, values: xr.DataArray) -> list[Any]:
        """The measure's limits or, where it has none, the furthest values in each cell."""
        seen = values.fillna(math.inf).min("trial"), values.fillna(-math.inf).max("trial")
        return [
            limit if math.isfinite(limit) else furthest.where(abs(furthest) < math.inf).compute()
            for limit, furthest in zip(self.limits, seen, strict=True)
        ]

    def values(self, curve: xr.Dataset) -> Floats:
        """What is held to the bounds. Against an upper bound alone, a bias counts by its size."""
        values = curve[self.metric].values
        return abs(values) if self.metric == "bias" and math.isinf(self.low) else values

    def shortfalls(self, curve: xr.Dataset) -> Floats:
        """How far each value is from meeting the target; below 0 where it does."""
        values = self.values(curve)
        if self.chance is not None:
            return self.chance - values
        return np.maximum(self.low - values, values - self.high)

    def is_met(self, curve: xr.Dataset) -> list[Bools]:
        """Where it may be met, seems to be met, and is surely met."""
        shortfalls, se = self.shortfalls(curve), curve[f"{self.metric}_se"].values
        trials = np.maximum(curve.trials.values, 1)
        if self.chance is not None:  # a share of 0 or 1 is not certain for having no spread
            se = np.where(se > 0, se, np.sqrt(self.chance * (1 - self.chance) / trials))
        lost = curve.failed.values / trials
        lost_se = np.sqrt(lost * (1 - lost) / trials)
        return [
            (shortfalls + z * se <= 1e-12) & (lost + z * lost_se <= self.tolerated)
            for z in (-_Z, 0, _Z)
        ]


def _limits(study: Study, label: str | None) -> tuple[float, float]:
    limits = [
        measure.limits_for(cell.setting.classes)
        for cell in study.cells
        for measure in cell.measures
        if measure.label == label
    ]
    lows, highs = zip(*limits or [ERROR_RATE.limits], strict=True)
    return min(lows), max(highs)


def _bounds(
    at_most: float | None, at_least: float | None, between: Sequence[float] | None
) -> tuple[float, float]:
    given = [each for each in (at_most, at_least, between) if each is not None]
    if len(given) != 1:
        raise InputError("give one target: --at-most, --at-least or --between")
    if not np.isfinite(given[0]).all():
        raise InputError(f"the target must be a number, not {given[0]}")
    if between is None:
        return -math.inf if at_least is None else at_least, math.inf if at_most is None else at_most
    if np.shape(between) != (2,) or between[0] >= between[1]:
        raise InputError(f"`between` needs two numbers, the lesser first, not {between}")
    return between[0], between[1]
