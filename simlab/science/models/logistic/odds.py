"""True log odds, intercept + spread · u, and the AUC and the prevalence that they give."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.responses import logistic
from simlab.science.numerics.arrays import Floats, Ints

GREATEST_SPREAD = 100.0
_EDGES = np.linspace(-9, 9, 2**14 + 1)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
_CELLS_PER_UNIT = 2**12


@dataclass(frozen=True, eq=False)
class Cells:
    """The law of u, whose variance is 1."""

    values: Floats
    """They rise."""
    weights: Floats
    reach: float
    """Hardly any value is further from 0."""

    @classmethod
    def of(cls, u: Floats) -> "Cells":
        """From equally likely values, of which neighbours merge into their mean."""
        _, cell, counts = np.unique(np.rint(u * _CELLS_PER_UNIT), False, True, True)
        return cls(np.bincount(cell, u) / counts, counts.astype(float), abs(u).max())


NORMAL = Cells(_MIDDLES, np.exp(-(_MIDDLES**2) / 2), 6)


@dataclass(frozen=True)
class TrueLogOdds:
    intercept: float
    spread: float
    u: Cells = NORMAL

    @property
    def c(self) -> float:
        return float(self._masses[0].sum())

    @property
    def auc(self) -> float:
        below0, below1 = self._below
        return float(np.diff(below1) @ (below0[1:] + below0[:-1]) / 2)

    def quantiles(self, levels: Floats, labels: Ints | int) -> Floats:
        """Of a normal u, given the class."""
        return np.interp(levels + labels, *self._both_classes)

    @cached_property
    def _masses(self) -> Floats:
        """(classes, cells)"""
        risks = logistic(self.intercept + self.spread * self.u.values)
        return risks.T * self.u.weights / self.u.weights.sum()

    @cached_property
    def _below(self) -> Floats:
        below = np.pad(self._masses.cumsum(axis=1), ((0, 0), (1, 0)))
        return below / below[:, -1:]

    @cached_property
    def _both_classes(self) -> tuple[Floats, Floats]:
        return (self._below + np.arange(2)[:, None]).ravel(), np.tile(_EDGES, 2)


@lru_cache(maxsize=256)
def odds_with(auc: float, c: float, u: Cells) -> TrueLogOdds:
    from scipy.optimize import brentq

    def with_spread(spread: float) -> TrueLogOdds:
        reach = 20 + u.reach * spread
        found = brentq(lambda at: TrueLogOdds(at, spread, u).c - c, -reach, reach, xtol=1e-10)
        return TrueLogOdds(found, spread, u)

    if auc == 0.5:
        return with_spread(0)
    if u is not NORMAL and (most := with_spread(GREATEST_SPREAD).auc) < auc:
        message = f"can be {most:.4f} at most, since so many people have the same predictors"
        raise InputError(message, ("auc",))
    return with_spread(brentq(lambda at: with_spread(at).auc - auc, 0, GREATEST_SPREAD, xtol=1e-9))
