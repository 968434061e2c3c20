"""Field types that several kinds share."""

import reprlib
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, ValidationError, WrapValidator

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
    """A beta prior on c."""

    beta: tuple[Concentration, Concentration]


ClassProbability = Annotated[
    Probability | Beta, expecting("a probability, or {beta: [a, b]} with a and b positive")
]


def per_item(value: float | tuple[float, ...], size: int, items: str, key: str) -> Floats:
    """The vector that the field `key` stands for: a number counts for every item."""
    if isinstance(value, tuple) and len(value) != size:
        raise InputError(f"has {len(value)} values for {size} {items}", (key,))
    return np.full(size, value, float)
