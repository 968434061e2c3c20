"""Made-up statistics whose answers are known, so that a search costs no simulation."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simlab.workflows.solving.curve import MAYBE, SEEMS, SURELY, Bounds
from simlab.workflows.solving.line import Line
from simlab.workflows.solving.search import Estimate, Search


class Law(NamedTuple):
    mean: Callable[[float], float]
    sd: float
    bounds: Bounds
    line: Line

    def answer(self):
        """By trying every value."""
        first, last = self.line.listed[0], self.line.listed[-1]
        every = np.arange(first, last + 1) if self.line.is_whole else np.linspace(first, last, 9999)
        bounds = self.bounds.from_start(self.mean(first))
        return next(x for x in every if self.line.allows(x) and bounds.shortfall(self.mean(x)) <= 0)

    def search(self, seed, trials=1000):
        """The curve that is found. A trial's value is skewed, as errors are."""
        rng = np.random.default_rng(seed)

        def source(wanted):
            for x, count in wanted.items():
                assert self.line.allows(x)
                values = self.mean(x) + self.sd * (rng.gamma(4, size=count) - 4) / 2
                yield x, [Estimate(values.mean(), values.std(ddof=1) / count**0.5, count, 0)]

        return Search(source, self.line, [self.bounds], trials).run()[0]


def interval(curve):
    """The low end, the answer and the high end. One that is missing is infinite."""
    return [math.inf if (x := curve.first(z)) is None else x for z in (MAYBE, SEEMS, SURELY)]


def at_least(level):
    return Bounds(level, math.inf)


def learning(n):
    return n / (n + 120)


SIZES = Line([100, 400, 1600, 6400], is_whole=True)
LAWS = {
    "a learning curve": Law(learning, 0.07, at_least(0.9), SIZES),
    "two values far apart": Law(learning, 0.07, at_least(0.9), Line([10, 100_000], True)),
    "sixty values": Law(learning, 0.07, at_least(0.9), Line(range(50, 3001, 50), True)),
    "little noise": Law(learning, 0.002, at_least(0.9001), SIZES),
    "nearly flat": Law(learning, 0.3, at_least(0.96), SIZES),
    "multiples of 70": Law(
        learning, 0.07, at_least(0.9), Line([140, 2800], True, lambda n: n % 70 == 0)
    ),
    "a narrow band": Law(learning, 0.02, Bounds(0.89, 0.9), SIZES),
    "a step": Law(lambda n: float(n >= 777), 0.1, at_least(0.2), SIZES),
    "a kink": Law(lambda n: min(n, 1000) / 1000 + n / 1e5, 0.2, at_least(0.99), SIZES),
    "a steep S": Law(lambda n: math.tanh((n - 900) / 50), 0.3, at_least(0.9), SIZES),
    "a hump": Law(lambda n: -(math.log(n / 500) ** 2), 0.3, at_least(-0.1), SIZES),
    "a near miss first": Law(
        lambda n: max(-0.01 - math.log(n / 400) ** 2, math.log(n / 3000)), 0.1, at_least(0), SIZES
    ),
    "a zigzag": Law(
        lambda n: n / 100 + n % 2 * 0.05, 0.1, at_least(0.295), Line(range(10, 41), True)
    ),
    "a falling level": Law(lambda x: 0.3 - x**3, 0.2, Bounds(0, 0), Line([-0.5, 0.2, 1], False)),
}
