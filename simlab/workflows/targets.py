"""What `solve` aims at: bounds on a metric, or the chance that a true value keeps within them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from simlab.analysis.laws import SAME_VALUE
from simlab.analysis.quantities import measured
from simlab.analysis.summary import mean_of, summarize
from simlab.errors import InputError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.spec.study import Study
from simlab.variables import METRICS

CHANCE = "chance"
_Z = 1.96


@dataclass(frozen=True)
class Goal:
    metric: str
    """One of the summary's, or CHANCE."""
    measure: str | None
    low: float
    high: float
    chance: float | None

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
            return cls(metric, measure, low, high, None)
        if not 0 < chance < 1:
            raise InputError(f"the chance must be between 0 and 1, not {chance}")
        if metric != "true_mean":
            raise InputError(f"a chance is about each trial's true value, not about `{metric}`")
        study.check_measure(measure)
        return cls(CHANCE, measure, low, high, chance)

    @property
    def dims(self) -> tuple[str, ...]:
        """There is an answer for each label of these."""
        return ("rule",) if self.metric == CHANCE else METRICS[self.metric].dims

    @property
    def resolution(self) -> float:
        """The share of a count to which it is sought. Finer steps would mostly chase noise."""
        # The error's own metrics are sought to the unit, which exact results can afford.
        return 0 if self.measure is None and self.chance is None else 0.02

    def summarize(self, result: xr.Dataset) -> xr.Dataset:
        """The metric and its standard error, among other variables."""
        if self.metric != CHANCE:
            return summarize(result, self.measure)
        view = measured(result, self.measure)
        # A trial whose value is undefined has no good classifier to show, so it is a miss.
        true = view.true_error.astype(float)
        is_good = (true >= self.low - SAME_VALUE) & (true <= self.high + SAME_VALUE)
        return mean_of(view, is_good.astype(float), CHANCE)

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
        return [shortfalls + margin <= 1e-12 for margin in (-_Z * se, 0, _Z * se)]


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
