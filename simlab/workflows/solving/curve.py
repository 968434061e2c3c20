"""What the trials so far say of one statistic along a line, and where it meets its bounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from simlab.science.numerics.arrays import Bools, Floats
from simlab.workflows.solving.line import Line

MAYBE, SEEMS, SURELY = -1.96, 0.0, 1.96
"""The standard errors by which a value must be within its bounds, to meet them in that sense."""
_CLEARLY = 3.0
_LONGEST_RISE = 4.0  # standard errors between neighbours; a longer rise could hide a bend
# No curve is a cubic. A point is trusted to this share of its distance from the target, so far
# points tell the slope, and cannot move the crossing away from where the near ones put it.
_MISFIT = 0.2
_LEAST_P_VALUE = 0.005
_ENOUGH_FOR_A_CUBIC = 8


class Points(NamedTuple):
    """Arrays, in rising order of `x`; or the numbers of one point."""

    x: Any
    value: Any
    se: Any
    trials: Any
    failed: Any

    def at(self, where: Any) -> "Points":
        return Points(*(each[where] for each in self))


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    """If it equals `low`, they are met once the curve has crossed that level."""
    tolerated: float = math.inf
    """The share of the trials that may lack a value."""

    def shortfall(self, value: Any) -> Any:
        """How far a value is from the bounds; below 0 within them."""
        return np.maximum(self.low - value, value - self.high)

    def has_enough(self, points: Points, z: float) -> Bools:
        trials = np.maximum(points.trials, 1)
        lost = points.failed / trials
        return lost + z * np.sqrt(lost * (1 - lost) / trials) <= self.tolerated

    def are_met(self, points: Points, z: float) -> Bools:
        return (self.shortfall(points.value) + z * points.se <= 1e-12) & self.has_enough(points, z)

    def from_start(self, value: float) -> "Bounds":
        """A level is a bound on the side from which the curve starts."""
        if self.low < self.high:
            return self
        return replace(self, low=-math.inf) if value > self.high else replace(self, high=math.inf)


class Curve:
    """Where a point alone cannot tell whether the bounds are met, a fitted curve tells.

    A run of such points, with the clear one at each end, is a *stretch*. Its curve is a
    polynomial through all the points or, if that fails a chi-squared test, through the nearer ones.
    If none fits even the stretch, as when it zigzags, its points stand alone.
    """

    def __init__(self, tried: Points, bounds: Bounds, line: Line, *, fit: bool) -> None:
        self.tried, self.line = tried, line
        self.bounds = bounds = bounds.from_start(next(filter(math.isfinite, tried.value), 0))
        self.is_alone = np.ones(len(tried.x), bool)
        self.fitted_gaps: list[int] = []
        """Each by the point that ends it."""
        self.is_unclear = bounds.are_met(tried, -_CLEARLY) & ~bounds.are_met(tried, _CLEARLY)
        parts = []
        ends = sorted({0, *np.flatnonzero(~self.is_unclear), len(tried.x) - 1})
        for start, end in pairwise(ends if fit else ()):
            if self.is_unclear[start : end + 1].any() and (part := self._fitted(start, end)):
                parts.append(part)
                self.is_alone[start : end + 1] = False
                self.fitted_gaps += range(start + 1, end + 1)
        joined = Points(*map(np.concatenate, zip(*parts, tried.at(self.is_alone), strict=True)))
        self.known = joined.at(np.unique(joined.x, return_index=True)[1])
        """The fitted curves at every value, and the points that stand alone."""

    def _fitted(self, start: int, end: int) -> Points | None:
        tried, places = self.tried, np.arange(len(self.tried.x))
        is_usable = (tried.se > 0) & self.bounds.has_enough(tried, _CLEARLY)
        if not is_usable[start : end + 1].all():
            return None
        ends = tried.x[start : end + 1]
        x = np.concatenate([ends, *(self.line.inside(*gap) for gap in pairwise(ends))])
        first, last = self.line.straightened(ends[[0, -1]])

        def powers(values: Floats, count: int) -> Floats:
            return np.vander((self.line.straightened(values) - first) / (last - first), count)

        # Skewed trials tie a point's own standard error to its value, so that is no fair weight.
        own = tried.at(slice(start, end + 1))
        variance = np.average(own.se**2 * own.trials, weights=own.trials)
        for reach in (len(places), 4, 2, 1, 0):
            near = tried.at(is_usable & (places >= start - reach) & (places <= end + reach))
            terms = 4 if len(near.x) >= _ENOUGH_FOR_A_CUBIC else min(3, len(near.x))
            misfit = _MISFIT * self.bounds.shortfall(near.value)
            weight, se = (variance / near.trials + misfit**2) ** -0.5, np.hypot(near.se, misfit)
            solver = np.linalg.pinv(powers(near.x, terms) * weight[:, None]) * weight
            residuals = (powers(near.x, terms) @ solver @ near.value - near.value) / se
            if len(se) == terms or chdtrc(len(se) - terms, residuals @ residuals) >= _LEAST_P_VALUE:
                shares = powers(x, terms) @ solver
                errors = np.linalg.norm(shares * se, axis=1)
                return Points(x, shares @ near.value, errors, 0 * x, 0 * x)
        return None

    def first(self, z: float) -> float | None:
        """The least value at which the bounds are met."""
        return self.line.first(self.known.x[self.bounds.are_met(self.known, z)])

    def before(self, x: float) -> float:
        """The last value before this one of which anything is known; or else this one."""
        found = self.line.first(self.known.x[self.known.x < x][::-1])
        return x if found is None else found

    def best(self) -> float:
        """The answer or, if there is none, the value that was tried and comes nearest."""
        if (found := self.first(SEEMS)) is not None:
            return found
        shortfalls = self.bounds.shortfall(self.tried.value)
        shortfalls[np.isnan(shortfalls) | ~self.bounds.has_enough(self.tried, SEEMS)] = np.inf
        return float(self.tried.x[np.lexsort([self.tried.failed, shortfalls])[0]])

    def open_gaps(self) -> Iterator[tuple[float, float]]:
        """Neighbouring points between which an answer may lie, with no telling where."""
        x, value, se, *_ = self.tried
        firsts = [self.first(z) for z in (MAYBE, SEEMS, SURELY)]
        sides = (value > self.bounds.high).astype(int) - (value < self.bounds.low)
        for end in range(1, len(x)):
            if end in self.fitted_gaps:
                rise = abs(value[end] - value[end - 1])
                is_open = rise > _LONGEST_RISE * math.hypot(se[end], se[end - 1])
            else:  # a curve may pass right through a pair of bounds
                is_open = x[end] in firsts or sides[end] * sides[end - 1] < 0
            if is_open:
                yield x[end - 1], x[end]
            if firsts[-1] is not None and x[end] >= firsts[-1]:
                return
