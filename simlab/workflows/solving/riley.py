"""A risk model's sample size by formula (Riley et al. 2019, Statistics in Medicine 38:1276)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, logit, ndtri

from simlab.errors import InputError
from simlab.science.numerics.arrays import Floats

_MARGIN = 0.05
_Z = np.linspace(-9, 9, 1001)
WEAKEST_AUC, STRONGEST_AUC = 0.5, 0.999


class Population(NamedTuple):
    """The log odds are normal in each class, which is how Riley, Van Calster and Collins (2021)
    turn an AUC into an R².
    """

    prevalence: float
    auc: float

    @classmethod
    def with_r2(cls, prevalence: float, r2: float) -> "Population":
        from scipy.optimize import brentq

        if not 0 < r2 < (most := cls(prevalence, STRONGEST_AUC).r2):
            raise InputError(
                f"must be between 0 and {most:.3g} at this prevalence, not {r2}", ("r2",)
            )
        auc = brentq(lambda at: cls(prevalence, at).r2 - r2, WEAKEST_AUC, STRONGEST_AUC)
        return cls(prevalence, auc)

    @property
    def r2(self) -> float:
        """Cox and Snell's."""
        odds, shares = self._log_odds()
        return -math.expm1(2 * (shares @ _entropy(expit(odds)) - _entropy(self.prevalence)))

    @property
    def information(self) -> float:
        """What one patient tells of the calibration slope: the inverse of n times its variance."""
        odds, shares = self._log_odds()
        weights = shares * expit(odds) * expit(-odds)
        return float(weights @ (odds - np.average(odds, weights=weights)) ** 2)

    def _log_odds(self) -> tuple[Floats, Floats]:
        """Nodes, and their probabilities."""
        gap, density = math.sqrt(2) * ndtri(self.auc), np.exp(-(_Z**2) / 2)
        odds = logit(self.prevalence) + gap * (_Z + np.array([[-gap], [gap]]) / 2)
        shares = np.outer([1 - self.prevalence, self.prevalence], density / density.sum())
        return odds.ravel(), shares.ravel()


def _entropy(risk: Floats | float) -> Floats:
    return entr(risk) + entr(1 - risk)


def riley_sizes(predictors: int, prevalence: float, r2: float, shrinkage: float) -> dict[str, int]:
    """The size that each of the three criteria asks for."""

    def for_shrinkage(factor: float) -> float:
        return predictors / ((factor - 1) * math.log1p(-r2 / factor))

    if shrinkage <= r2:
        raise InputError(f"must be above the Cox-Snell R², {r2:.3g}, not {shrinkage}", ("slope",))
    greatest_r2 = -math.expm1(-2 * _entropy(prevalence))
    sizes = {
        f"shrinkage factor of at least {shrinkage:g}": for_shrinkage(shrinkage),
        f"optimism of Nagelkerke's R² of at most {_MARGIN}": for_shrinkage(
            r2 / (r2 + _MARGIN * greatest_r2)
        ),
        f"overall risk within {_MARGIN}": (1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence),
    }
    return {criterion: math.ceil(size) for criterion, size in sizes.items()}
