"""Proper scoring rules."""

from typing import ClassVar

import numpy as np

from simlab.science.core.responses import Need, Responses
from simlab.science.measures.base import Better, MeanMeasure
from simlab.science.numerics.arrays import Floats

_LEAST_PROBABILITY = np.finfo(float).eps


class Brier(MeanMeasure):
    """The mean squared gap between the probability of class 1 and the label."""

    kind: ClassVar[str] = "brier"
    needs: ClassVar[Need] = "probabilities"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def terms(self, responses: Responses) -> Floats:
        return (responses.values[..., 1] - responses.labels) ** 2


class LogLoss(MeanMeasure):
    """The mean of −ln(the probability of the true class), which is taken to be 2⁻⁵² at least."""

    kind: ClassVar[str] = "log_loss"
    needs: ClassVar[Need] = "probabilities"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, -np.log(_LEAST_PROBABILITY)

    def terms(self, responses: Responses) -> Floats:
        own = np.choose(responses.labels, np.moveaxis(responses.values, -1, 0))
        return -np.log(own.clip(min=_LEAST_PROBABILITY))
