"""Where to spend trials, to find the least value on a line at which statistics meet their bounds.

It knows nothing of studies: a `Source` gives it estimates at the values that it asks for.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simlab.workflows.solving.curve import MAYBE, SURELY, Bounds, Curve, Points
from simlab.workflows.solving.line import Line

# The shares of a cell's trials: for a first look at a value; for each end of the answer's interval,
# in two rounds; and to confirm the answer. With the first looks, they come to about three cells.
_LOOK, _AT_THE_ENDS, _TO_CONFIRM = 1 / 16, (1 / 8, 1 / 4), 3 / 2
_MOST_CONFIRMATIONS = 3
# Small exact problems are so cheap that a gap is tried at every whole number, in case it zigzags.
_MOST_WHOLE_NUMBERS, _CHEAP_UP_TO = 64, 128


class Estimate(NamedTuple):
    """Of one statistic, from one batch of trials. An exact one has no trials."""

    value: float
    se: float
    trials: int
    failed: int


Batches = Iterable[tuple[float, Sequence[Estimate]]]
"""Values of the line, each with an estimate of every statistic."""
Source = Callable[[Mapping[float, int]], Batches]
"""Runs so many fresh trials at each of these values."""


class Search:
    def __init__(
        self, source: Source, line: Line, bounds: Sequence[Bounds], trials: int, fewest: int = 100
    ) -> None:
        """A cell has `trials`, or 0 if the source is exact. The `fewest` give a standard error."""
        self.source, self.line, self.bounds, self.trials = source, line, bounds, trials
        self.fewest = min(fewest, trials)
        self.batches: dict[float, list[Sequence[Estimate]]] = defaultdict(list)
        self.curves: list[Curve] = []

    def run(self, *, refine: bool = True, given: Batches = ()) -> list[Curve]:
        """A curve for each of the bounds. The `given` batches are of the listed values."""
        self.fit = refine and self.trials > 0
        count = self._share(_LOOK if refine else 1)
        self._add(given or self.source(dict.fromkeys(self.line.listed, count)))
        if refine:
            self._settle()
        if self.fit:
            for share in _AT_THE_ENDS:
                self._try((x, self._share(share)) for each in self.curves for x in _ends(each))
                self._settle()
            self._confirm()
        return self.curves

    def _settle(self) -> None:
        """Until no point is left in doubt for want of trials, and no gap can hide an answer."""
        while self._try(self._doubts()) or self._try(self._splits()):
            pass

    def _doubts(self) -> Iterator[tuple[float, int]]:
        for curve in self.curves:
            doubtful = curve.tried.at(curve.is_unclear & curve.is_alone)
            yield from zip(doubtful.x, self.trials - doubtful.trials.astype(int), strict=True)

    def _splits(self) -> Iterator[tuple[float, int]]:
        for low, high in (gap for curve in self.curves for gap in curve.open_gaps()):
            is_cheap = self.line.is_whole and max(-low, high) <= _CHEAP_UP_TO
            parts = 2 if self.trials else _MOST_WHOLE_NUMBERS if is_cheap else 3
            yield from ((x, self._share(_LOOK)) for x in self.line.split(low, high, parts))

    def _confirm(self) -> None:
        """Try each answer, and the value before it, afresh; and again if that overturns it."""
        pending = {i: c for i, c in enumerate(self.curves) if np.isfinite(c.tried.value).any()}
        for _ in range(_MOST_CONFIRMATIONS):
            pairs = [{curve.before(curve.best()), curve.best()} for curve in pending.values()]
            self._try((x, self._share(_TO_CONFIRM / len(pair))) for pair in pairs for x in pair)
            self._settle()
            pending = {
                i: self.curves[i] for i, old in pending.items() if _overturns(self.curves[i], old)
            }

    def _share(self, share: float) -> int:
        return max(1, self.fewest, round(share * self.trials))

    def _try(self, wishes: Iterable[tuple[float, int]]) -> bool:
        """Run the most trials that any curve wishes for at each value, if there are any."""
        wanted = {float(x): int(count) for x, count in sorted(wishes) if count > 0}
        if wanted:
            self._add(self.source(wanted))
        return bool(wanted)

    def _add(self, batches: Batches) -> None:
        for x, estimates in batches:
            self.batches[x].append(estimates)
        tried = sorted(self.batches)
        pooled = np.stack([_pooled(self.batches[x]) for x in tried], axis=-1)
        self.curves = [
            Curve(Points(np.array(tried, float), *pooled[:, i]), bounds, self.line, fit=self.fit)
            for i, bounds in enumerate(self.bounds)
        ]


def _pooled(batches: Sequence[Sequence[Estimate]]) -> np.ndarray:
    """(fields of an estimate, statistics), of all the batches at one value."""
    value, se, trials, failed = np.array(batches, float).T
    weights = np.maximum(trials, 1) / np.maximum(trials, 1).sum(axis=1, keepdims=True)
    se = np.linalg.norm(weights * se, axis=1)
    return np.stack([(weights * value).sum(axis=1), se, trials.sum(axis=1), failed.sum(axis=1)])


def _ends(curve: Curve) -> list[float]:
    """Just outside the answer's interval. There are none if the bounds are clearly out of reach."""
    if (low := curve.first(MAYBE)) is None:
        return []
    high = curve.first(SURELY)
    return [curve.before(low), curve.tried.x[-1] if high is None else high]


def _overturns(new: Curve, old: Curve) -> bool:
    ends = _ends(old)
    return bool(_ends(new)) and not (ends and ends[0] <= new.best() <= ends[1])
