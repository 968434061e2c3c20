"""The law of the log odds, intercept + spread · u, where u is standard normal."""

from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.responses import logistic
from simlab.science.numerics.arrays import Floats, Ints

GREATEST_SPREAD = 100.0
_EDGES = np.linspace(-9, 9, 2**14 + 1)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2

# A logistic variate is a normal one times twice a Kolmogorov variate (Andrews and Mallows 1974).
# The trapezoid rule in the logarithm of that factor gives the logistic function to 10⁻⁷.
_FACTORS, _TERMS = np.exp(np.arange(-7, 7) / 5 + 0.1), np.arange(1, 30)[:, None]
_SHARES = _FACTORS**2 * ((-1) ** _TERMS * _TERMS**2 * np.exp(-2 * (_TERMS * _FACTORS) ** 2)).sum(0)


def chances(mean: Floats, variance: Floats) -> Floats:
    """The probabilities of the classes, on a new first axis, where the log odds are normal."""
    from scipy.special import ndtr

    # The lesser is summed, so that it keeps its precision.
    size, lesser = -abs(mean), 0 * mean
    for factor, share in zip(_FACTORS, _SHARES / _SHARES.sum(), strict=True):
        lesser += share * ndtr(size / np.sqrt(4 * factor**2 + variance))
    return np.where(mean > 0, [lesser, 1 - lesser], [1 - lesser, lesser])


@dataclass(frozen=True)
class TrueLogOdds:
    intercept: float
    spread: float

    @classmethod
    def with_auc(cls, auc: float, c: float) -> "TrueLogOdds":
        from scipy.optimize import brentq

        def with_spread(spread: float) -> "TrueLogOdds":
            reach = 20 + 6 * spread
            return cls(brentq(lambda at: cls(at, spread).c - c, -reach, reach, xtol=1e-10), spread)

        if auc == 0.5:
            return with_spread(0)
        return with_spread(
            brentq(lambda at: with_spread(at).auc - auc, 0, GREATEST_SPREAD, xtol=1e-9)
        )

    @property
    def c(self) -> float:
        return float(self._masses[0].sum())

    @property
    def auc(self) -> float:
        below0, below1 = self._below
        return float(np.diff(below1) @ (below0[1:] + below0[:-1]) / 2)

    def quantiles(self, levels: Floats, labels: Ints | int) -> Floats:
        """Of u, given the class."""
        return np.interp(levels + labels, *self._both_classes)

    @cached_property
    def _masses(self) -> Floats:
        """(classes, cells)"""
        density = np.exp(-(_MIDDLES**2) / 2)
        return logistic(self.intercept + self.spread * _MIDDLES).T * density / density.sum()

    @cached_property
    def _below(self) -> Floats:
        below = np.pad(self._masses.cumsum(axis=1), ((0, 0), (1, 0)))
        return below / below[:, -1:]

    @cached_property
    def _both_classes(self) -> tuple[Floats, Floats]:
        return (self._below + np.arange(2)[:, None]).ravel(), np.tile(_EDGES, 2)
