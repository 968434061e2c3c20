"""Where features live, and how a sample is drawn."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import Beta, Probability
from simlab.science.core.kinds import SpecBlock
from simlab.science.numerics.arrays import Floats

CLASSES = (0, 1)


def class_shares(c: float | Floats) -> Floats:
    """(classes, trials or 1): the probability of each class, from that of class 0."""
    first = np.atleast_1d(np.asarray(c, float))
    return np.stack([first, 1 - first])


def round_half_up(value: float) -> int:
    # The margin keeps 0.35 · 90 = 31.499999999999996 a half.
    return math.floor(value * (1 + 1e-14) + 0.5)


@dataclass(frozen=True)
class Space:
    """Where features live: in one of `size` bins, or in `size` real dimensions."""

    discrete: bool
    size: int


class Sampling(SpecBlock):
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
