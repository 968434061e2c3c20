"""Logistic regressions of the class on a classifier's log odds (Cox 1958)."""

from typing import ClassVar

import numpy as np

from simlab.science.core.responses import Need, Responses
from simlab.science.measures import calibration_kernels as kernels
from simlab.science.measures.base import Measure
from simlab.science.numerics.arrays import Floats, packed


class CalibrationSlope(Measure):
    """The slope of the class on the log odds: 1 at best, and less where they are too extreme."""

    kind: ClassVar[str] = "calibration_slope"
    is_binary: ClassVar[bool] = True
    needs: ClassVar[Need] = "probabilities"

    def value(self, responses: Responses) -> Floats:
        return kernels.regressions(*_by_group(responses), True)


class CalibrationIntercept(Measure):
    """The shift of the log odds that makes the mean probability right: 0 at best."""

    kind: ClassVar[str] = "calibration_intercept"
    is_binary: ClassVar[bool] = True
    needs: ClassVar[Need] = "probabilities"

    def value(self, responses: Responses) -> Floats:
        return kernels.regressions(*_by_group(responses), False)


def _by_group(responses: Responses) -> tuple[Floats, Floats, Floats]:
    """Log odds, labels and weights, each (trials, groups, points)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds = np.log(responses.values[..., 1]) - np.log(responses.values[..., 0])
    x, y, weights = (
        packed(np.broadcast_to(each, responses.shape).swapaxes(1, 2))
        for each in (log_odds, responses.labels, responses.weights)
    )
    return x, y, weights
