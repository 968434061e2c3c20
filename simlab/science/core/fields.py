"""Field types that several kinds share."""

import math
import reprlib
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, ValidationError, WrapValidator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.kinds import SpecBlock
from simlab.science.numerics.arrays import Floats


def expecting(description: str) -> WrapValidator:
    """For a union: one message for the whole, in place of one for each alternative."""

    def validate(given: Any, handler: Any) -> Any:
        try:
            return handler(given.tolist() if isinstance(given, np.ndarray) else given)
        except ValidationError:
            raise InputError(f"must be {description}, not {reprlib.repr(given)}") from None

    return WrapValidator(validate)


Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Concentration = Annotated[float, Field(ge=1e-12, le=1e12)]
BinCount = Annotated[int, Field(ge=1, le=limits.BINS)]
FeatureCount = Annotated[int, Field(ge=1, le=limits.FEATURES)]
ResampleCount = Annotated[int, Field(ge=1, le=limits.RESAMPLES)]
ResampleCountOrAll = Annotated[
    ResampleCount | Literal["all"], expecting(f"a number from 1 to {limits.RESAMPLES:,}, or `all`")
]


class Beta(SpecBlock):
    """A beta prior on `c`, the probability of class 0.

    Examples
    --------
    >>> from simlab.kinds import Beta, Dirichlet
    >>> model = Dirichlet(bins=8, c=Beta(beta=(2, 2)))
    """

    beta: tuple[Concentration, Concentration]
    """The two shape parameters (a, b). The mean of `c` is a / (a + b)."""


class DirichletShares(SpecBlock):
    """A Dirichlet prior on the probabilities of the classes.

    Examples
    --------
    >>> from simlab.kinds import Dirichlet, DirichletShares
    >>> model = Dirichlet(bins=8, classes=3, c=DirichletShares(dirichlet=(4, 2, 2)))
    """

    dirichlet: Annotated[tuple[Concentration, ...], Field(min_length=2, max_length=limits.CLASSES)]
    """A positive weight for each class. The mean probabilities are in proportion to them."""


def simplest_shares(c: Any) -> Any:
    """Two classes have one spelling: P(class 0), or its beta prior."""
    if isinstance(c, DirichletShares) and len(c.dirichlet) == 2:
        return Beta(beta=(c.dirichlet[0], c.dirichlet[1]))
    if not isinstance(c, tuple):
        return c
    # Thirds that were typed as 0.333 are near enough.
    if abs((total := math.fsum(c)) - 1) > 0.0005 * len(c):
        raise InputError(f"the probabilities of the classes must sum to 1, not {total:g}")
    shares = c if math.isclose(total, 1) else tuple(each / total for each in c)
    return shares[0] if len(c) == 2 else shares


Shares = float | tuple[float, ...]
"""P(class 0) of two classes, or the probability of each of more."""
RandomShares = Shares | Beta | DirichletShares
ShareList = Annotated[tuple[Probability, ...], Field(min_length=2, max_length=limits.CLASSES)]
KnownClassProbability = Annotated[
    Probability | ShareList,
    expecting("a probability, or a list with one for each class"),
    AfterValidator(simplest_shares),
]
ClassProbability = Annotated[
    Probability | ShareList | Beta | DirichletShares,
    expecting(
        "a probability, or {beta: [a, b]} with a and b positive; "
        "or, for more classes, a list of probabilities or {dirichlet: [a, b, c]}"
    ),
    AfterValidator(simplest_shares),
]
ClassCount = Annotated[int, Field(ge=2, le=limits.CLASSES)]
CostMatrix = Annotated[
    tuple[tuple[Annotated[float, Field(ge=-1e12, le=1e12)], ...], ...],
    expecting("rows of numbers, as [[0, 1], [5, 0]]"),
]


def class_count(c: RandomShares) -> int:
    if isinstance(c, DirichletShares):
        return len(c.dirichlet)
    return len(c) if isinstance(c, tuple) else 2


def flat_shares(classes: int) -> Beta | DirichletShares:
    """The prior under which all class probabilities are equally likely."""
    return simplest_shares(DirichletShares(dirichlet=(1,) * classes))


def check_shares(c: RandomShares | None, classes: int, key: str = "c") -> None:
    if c is not None and (count := class_count(c)) != classes:
        raise InputError(f"is for {count} classes, but there are {classes}", (key,))


def check_costs(matrix: tuple[tuple[float, ...], ...] | None, classes: int, key: str) -> None:
    if matrix is not None and [len(row) for row in matrix] != [classes] * classes:
        message = f"must have {classes} rows of {classes} numbers, a row for each true class"
        raise InputError(message, (key,))


def per_item(value: float | tuple[float, ...], size: int, items: str, key: str) -> Floats:
    """The vector that the field `key` stands for: a number counts for every item."""
    if isinstance(value, tuple) and len(value) != size:
        raise InputError(f"has {len(value)} values for {size} {items}", (key,))
    return np.full(size, value, float)
