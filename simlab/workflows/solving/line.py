"""The values that a search may try."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simlab.science.numerics.arrays import Floats

_MOST_WHOLE, _MOST_REAL = 20_000, 200
_STEPS_IN_A_GAP = 10_000


@dataclass(frozen=True)
class Line:
    listed: Sequence[float]
    """In rising order."""
    is_whole: bool
    allows: Callable[[float], bool] = lambda _: True
    """A size may have to be a multiple, for example. It is slow, so it is asked of few values."""

    def inside(self, low: float, high: float) -> Floats:
        """Round values between these two, with no listed value between them."""
        places = 0
        if not self.is_whole:
            after = bisect_right(self.listed, low)
            gap = self.listed[after] - self.listed[after - 1]
            places = math.ceil(math.log10(_STEPS_IN_A_GAP / gap))
        start, stop = round(low * 10.0**places) + 1, round(high * 10.0**places)
        stride = 1 + max(0, stop - start) // (_MOST_WHOLE if self.is_whole else _MOST_REAL)
        return np.round(np.arange(start, stop, stride) / 10.0**places, places)

    def split(self, low: float, high: float, parts: int) -> Iterator[float]:
        """The allowed values that cut a gap most evenly, if it has any."""
        inside = self.inside(low, high)
        for ideal in np.linspace(low, high, parts + 1)[1:-1]:
            nearest = self.first(inside[np.argsort(abs(inside - ideal), kind="stable")])
            if nearest is not None:
                yield nearest

    def first(self, values: Iterable[float]) -> float | None:
        """The first that is allowed."""
        return next(filter(self.allows, map(float, values)), None)

    def straightened(self, values: Floats) -> Floats:
        """On the scale in which curves bend least: a count acts by its ratios."""
        is_count = self.is_whole and self.listed[0] * self.listed[-1] > 0
        return np.log(abs(values)) if is_count else values
