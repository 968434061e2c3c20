"""The power-law model of Braga-Neto's figures."""

from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.errors import InputError
from simlab.science.arrays import Floats
from simlab.science.fields import BinCount, Probability
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.setting import Sampling, Space

_DIFFICULTIES = ("alpha", "bayes_error", "expected_error")
_STEEPEST = 64.0  # the second bin then has 2⁻⁶⁴ of the mass
_MOST_TERMS = 2_000_000  # bins · n in each evaluation of an expected error


class Zipf(FixedDiscreteModel):
    """Mirrored power laws: pᵢ ∝ i^−α, and q is p reversed.

    Give the exponent, or an error from which to find it.
    """

    kind: ClassVar[str] = "zipf"

    bins: BinCount
    """Number of bins."""
    c: Probability = 0.5
    """P(class 0)."""
    alpha: Annotated[float, Field(ge=0)] | None = None
    """The exponent."""
    bayes_error: Probability | None = None
    """The Bayes error to reach."""
    expected_error: Probability | None = None
    """The expected error of `histogram` to reach, at the cell's sample."""

    @model_validator(mode="after")
    def _check_difficulty(self) -> Self:
        given = [key for key in _DIFFICULTIES if getattr(self, key) is not None]
        if len(given) != 1:
            raise InputError(f"needs exactly one of {', '.join(_DIFFICULTIES)}", tuple(given[1:2]))
        return self

    @property
    def space(self) -> Space:
        return Space(discrete=True, size=self.bins)

    @property
    def class_probability(self) -> float:
        return self.c

    def check(self, sampling: Sampling) -> None:
        self.exponent(sampling)

    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, Floats]:
        return _power_laws(self.bins, self.exponent(sampling))

    def exponent(self, sampling: Sampling) -> float:
        if self.bayes_error is not None:
            return _exponent_for_bayes_error(self.bins, self.c, self.bayes_error)
        if self.expected_error is not None:
            return _exponent_for_expected_error(self.bins, self.c, self.expected_error, sampling)
        assert self.alpha is not None
        return self.alpha


def _power_laws(bins: int, alpha: float) -> tuple[Floats, Floats]:
    weights = np.arange(1.0, bins + 1) ** -alpha
    p = weights / weights.sum()
    return p, p[::-1]


@lru_cache(maxsize=4096)
def _exponent_for_bayes_error(bins: int, c: float, target: float) -> float:
    def bayes_error(alpha: float) -> float:
        p, q = _power_laws(bins, alpha)
        return float(np.minimum(c * p, (1 - c) * q).sum())

    return _solve(bayes_error, target, "bayes_error")


@lru_cache(maxsize=4096)
def _exponent_for_expected_error(bins: int, c: float, target: float, sampling: Sampling) -> float:
    from simlab.science.exact.moments import expected_error
    from simlab.science.rules.histogram import Histogram

    if bins * sampling.n > _MOST_TERMS:
        raise InputError(
            f"can be solved for up to bins · n = {_MOST_TERMS:,}; give `alpha` or `bayes_error`",
            ("expected_error",),
        )

    def error(alpha: float) -> float:
        return expected_error(Zipf(bins=bins, c=c, alpha=alpha), sampling, Histogram())

    return _solve(error, target, "expected_error")


def _solve(error: Callable[[float], float], target: float, key: str) -> float:
    from scipy.optimize import brentq

    def excess(alpha: float) -> float:
        difference = error(alpha) - target
        return 0.0 if abs(difference) < 1e-14 else difference

    flattest, steepest = excess(0.0), excess(_STEEPEST)
    if flattest * steepest > 0:
        raise InputError(
            f"{target:g} is out of reach: this model gives from "
            f"{round(steepest + target, 6):g} to {round(flattest + target, 6):g}",
            (key,),
        )
    return float(brentq(excess, 0.0, _STEEPEST, xtol=1e-14))
