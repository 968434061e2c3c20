"""A noisy Boolean gate: the model of one gene that others regulate."""

from collections.abc import Callable
from functools import lru_cache, reduce
from itertools import combinations
from math import comb
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from simlab.errors import InputError
from simlab.science.core.fields import Probability, expecting, per_item
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.numerics.arrays import Bools, Floats, Ints

_MOST_PREDICTORS = 12
_ROUNDING = 1e-12

# Each gate's output, from how many of its inputs are on.
_GATES: dict[str, Callable[[Ints, int], Bools]] = {
    "and": lambda on, inputs: on == inputs,
    "nand": lambda on, inputs: on < inputs,
    "or": lambda on, inputs: on > 0,
    "nor": lambda on, inputs: on == 0,
    "xor": lambda on, inputs: on % 2 == 1,
    "xnor": lambda on, inputs: on % 2 == 0,
    "majority": lambda on, inputs: 2 * on > inputs,
}


def _lower(given: Any) -> Any:
    return given.lower() if isinstance(given, str) else given


Gate = Annotated[
    Literal["and", "nand", "or", "nor", "xor", "xnor", "majority"], BeforeValidator(_lower)
]
TruthTable = Annotated[
    tuple[Annotated[int, Field(ge=0, le=1)], ...], expecting("a list of 0s and 1s, as [0, 1, 1, 0]")
]
Biases = Annotated[
    Probability | tuple[Probability, ...], expecting("a probability, or one for each predictor")
]
Covariance = Annotated[float, Field(ge=-0.25, le=0.25)]
Covariances = Annotated[
    Covariance | tuple[Covariance, ...],
    expecting("a number from -0.25 to 0.25, or one for each pair of predictors"),
]


class Logic(FixedDiscreteModel):
    """Binary features whose class is a Boolean function of them, sometimes flipped by noise.

    The features are called predictors. A bin is one combination of their values, with the last
    predictor varying fastest. The Bayes error is 1 − `predictive_power`.

    There may be up to 12 predictors. They interact only in pairs, as in Bahadur's expansion to the
    second order, and a `covariance` that would make some probability negative is refused. The gate
    `majority` needs more than half of them.

    Examples
    --------
    >>> from simlab.kinds import Logic
    >>> by_name = Logic(gate="xor", predictive_power=0.9)
    >>> by_table = Logic(truth_table=[0, 1, 1, 0], predictive_power=0.9)
    """

    kind: ClassVar[str] = "logic"

    gate: Gate | None = None
    """The name of the function."""
    truth_table: TruthTable | None = None
    """The function's value in each bin, in place of `gate`."""
    predictors: Annotated[int, Field(ge=1, le=_MOST_PREDICTORS)] | None = None
    """The number of predictors. By default, `truth_table` or `bias` implies it, or it is 2."""
    predictive_power: Annotated[float, Field(ge=0.5, le=1)]
    """The probability that the label is the function's value."""
    bias: Biases = 0.5
    """The probability that a predictor is 1: one number, or one for each predictor."""
    covariance: Covariances = 0.0
    """The covariance of two predictors: one number, or one for each pair. The pairs are in the
    order 1 and 2, 1 and 3, …, 2 and 3, and so on.
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.gate is None) == (self.truth_table is None):
            raise InputError("needs exactly one of gate, truth_table")
        key = "bias" if self.truth_table is None else "truth_table"
        if not 1 <= self.inputs <= _MOST_PREDICTORS:
            raise InputError(f"must describe from 1 to {_MOST_PREDICTORS} predictors", (key,))
        if self.truth_table is not None and len(self.truth_table) != 2**self.inputs:
            raise InputError(
                f"has {len(self.truth_table)} values, but {self.inputs} predictors "
                f"have {2**self.inputs} combinations",
                (key,),
            )
        self._joint()
        return self

    @property
    def inputs(self) -> int:
        if self.predictors is not None:
            return self.predictors
        if self.truth_table is not None:
            return (len(self.truth_table) - 1).bit_length()
        return len(self.bias) if isinstance(self.bias, tuple) else 2

    @property
    def space(self) -> Space:
        return Space(discrete=True, size=2**self.inputs)

    @property
    def class_probability(self) -> float:
        mass0, mass1 = self._joint().sum(axis=1)
        return float(mass0 / (mass0 + mass1))

    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, Floats]:
        joint = self._joint()
        # A class that never occurs still needs a distribution.
        p, q = (mass if mass.any() else joint.sum(axis=0) for mass in joint)
        return p / p.sum(), q / q.sum()

    def _joint(self) -> Floats:
        """(2, bins): P(class, bin)."""
        if self.gate is None:
            output = np.array(self.truth_table, bool)
        else:
            output = _GATES[self.gate](np.bitwise_count(np.arange(self.space.size)), self.inputs)
        mass = _predictor_mass(self.inputs, self.bias, self.covariance)
        return mass * np.where([~output, output], self.predictive_power, 1 - self.predictive_power)


@lru_cache(maxsize=256)
def _predictor_mass(
    inputs: int, bias: float | tuple[float, ...], covariance: float | tuple[float, ...]
) -> Floats:
    """The law with these means and covariances, and no interaction of three or more predictors.

    This is Bahadur's expansion to second order. For two predictors it is the only such law.
    """
    margins = [np.array([1 - each, each]) for each in per_item(bias, inputs, "predictors", "bias")]
    covariances = per_item(covariance, comb(inputs, 2), "pairs of predictors", "covariance")

    def product(pair: tuple[int, ...]) -> Floats:
        signs = np.array([-1.0, 1.0])
        return reduce(np.kron, [signs if i in pair else each for i, each in enumerate(margins)])

    independent, shift = product(()), np.zeros(2**inputs)
    for pair, each in zip(combinations(range(inputs), 2), covariances, strict=True):
        shift += each * product(pair)
    mass = independent + shift
    if mass.min() < -_ROUNDING:
        room = (independent[shift < 0] / -shift[shift < 0]).min()
        reach = ", ".join(f"{room * each + 0:.6g}" for each in np.atleast_1d(covariance))
        raise InputError(
            "gives a combination of predictors a negative probability; "
            f"with these biases it can go from 0 as far as {reach}",
            ("covariance",),
        )
    return mass.clip(min=0)
