"""What is known before a sample is drawn: the feature space, the sampling plan and the prior."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.arrays import Floats, Ints
from simlab.science.fields import Beta, Probability
from simlab.science.kinds import Block

if TYPE_CHECKING:
    from simlab.science.models.base import Belief, Prior


def round_half_up(value: float) -> int:
    # The margin keeps 0.35 · 90 = 31.499999999999996 a half.
    return math.floor(value * (1 + 1e-14) + 0.5)


@dataclass(frozen=True)
class Space:
    """Where features live: in one of `size` bins, or in `size` real dimensions."""

    discrete: bool
    size: int


class Sampling(Block):
    """How each training sample is drawn."""

    n: Annotated[int, Field(ge=0, le=limits.SAMPLE_SIZE)]
    """Points in the sample."""
    scheme: Literal["full", "stratified"] = "full"
    """Class sizes are binomial (`full`) or fixed (`stratified`)."""
    n0: Annotated[int, Field(ge=0)] | None = None
    """Points of class 0, under stratified sampling."""
    fraction0: Probability | None = None
    """Share of class 0, under stratified sampling; c by default."""

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        given = [key for key in ("n0", "fraction0") if getattr(self, key) is not None]
        if given and not self.stratified:
            raise InputError("needs `scheme: stratified`", (given[0],))
        if len(given) == 2:
            raise InputError("give `n0` or `fraction0`, not both", ("fraction0",))
        if self.n0 is not None and self.n0 > self.n:
            raise InputError(f"{self.n0} is more than the {self.n} points of the sample", ("n0",))
        return self

    @property
    def stratified(self) -> bool:
        return self.scheme == "stratified"

    def class_sizes(self, c: float | Beta) -> tuple[int, int]:
        """n₀ and n₁ under stratified sampling."""
        n0 = self.n0
        if n0 is None:
            fraction = c if self.fraction0 is None else self.fraction0
            if isinstance(fraction, Beta):
                raise InputError(
                    "c is random, so `stratified` needs `n0` or `fraction0`: "
                    "class sizes that follow c would reveal it",
                    ("scheme",),
                )
            n0 = round_half_up(self.n * fraction)
        return n0, self.n - n0


@dataclass(frozen=True)
class ClassPrior:
    """The belief about c. `learns` is false where class sizes say nothing about it."""

    c: float | Beta
    learns: bool

    @property
    def odds_terms(self) -> tuple[float, float, float]:
        """The weights of the two classes, and what each point adds to that of its own."""
        a, b = self.c.beta if isinstance(self.c, Beta) else (self.c, 1 - self.c)
        return float(a), float(b), float(self.learns and isinstance(self.c, Beta))

    def odds(self, n0: Ints, n1: Ints) -> tuple[Floats, Floats]:
        """Two weights in the ratio E[c] : E[1 − c], given the class sizes."""
        a, b, per_point = self.odds_terms
        if per_point:
            return n0 + a, n1 + b
        return np.full(np.shape(n0), a), np.full(np.shape(n1), b)

    def mean(self, n0: Ints, n1: Ints) -> Floats:
        a, b = self.odds(n0, n1)
        return a / (a + b)

    def variance(self, n0: Ints, n1: Ints) -> Floats:
        if not isinstance(self.c, Beta):
            return np.zeros(np.shape(n0))
        a, b = self.odds(n0, n1)
        return a * b / ((a + b) ** 2 * (a + b + 1))


@dataclass(frozen=True)
class Setting:
    """All that a rule or an estimator may know besides its sample."""

    space: Space
    sampling: Sampling
    c: float | Beta
    """P(class 0) in the model."""
    default_prior: "Prior"
    prior: "Prior | None" = None

    def belief(self, own: "Prior | None" = None) -> "Belief":
        """The prior in force for a rule or estimator that may carry its `own`."""
        prior = own or self.prior or self.default_prior
        c = prior.c if "c" in prior.model_fields_set else self.default_prior.c
        return _belief(prior, self.space, ClassPrior(c, learns=not self.sampling.stratified))


@lru_cache(maxsize=16)
def _belief(prior: "Prior", space: Space, class_prior: ClassPrior) -> "Belief":
    return prior.belief(space, class_prior)
