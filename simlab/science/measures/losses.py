"""Mean losses: the cost of labels, and proper scoring rules for probabilities."""

from functools import reduce
from typing import ClassVar

import numpy as np

from simlab.science.core.fields import CostMatrix, check_costs
from simlab.science.core.responses import LEAST_PROBABILITY, Need, Responses
from simlab.science.measures.base import Better, MeanMeasure
from simlab.science.numerics.arrays import Floats


class Cost(MeanMeasure):
    """The mean cost of a decision, where mistakes have different prices.

    Examples
    --------
    Missing a point of class 1 costs five times as much as a false alarm:

    >>> from simlab.kinds import Cost
    >>> measures = [Cost(matrix=[[0, 1], [5, 0]])]
    """

    kind: ClassVar[str] = "cost"
    better: ClassVar[Better] = "lower"

    matrix: CostMatrix
    """`matrix[y][i]` is the cost of predicting class i when the true class is y."""

    def check_classes(self, classes: int) -> None:
        check_costs(self.matrix, classes, "matrix")

    @property
    def limits(self) -> tuple[float, float]:
        return np.min(self.matrix), np.max(self.matrix)

    def terms(self, responses: Responses) -> Floats:
        return np.array(self.matrix)[responses.labels, responses.values.astype(int)]


class Brier(MeanMeasure):
    """The Brier score: the mean squared gap between the probability of class 1 and the label.

    With more than two classes, the squared gaps of all the classes are added, as in scikit-learn.

    Examples
    --------
    >>> from simlab.kinds import Brier
    >>> measures = [Brier()]
    """

    kind: ClassVar[str] = "brier"
    needs: ClassVar[Need] = "probabilities"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def limits_for(self, classes: int) -> tuple[float, float]:
        return 0, 1 if classes == 2 else 2

    def terms(self, responses: Responses) -> Floats:
        counted = [1] if responses.classes == 2 else range(responses.classes)
        return reduce(
            np.add, ((responses.values[..., y] - (responses.labels == y)) ** 2 for y in counted)
        )


class LogLoss(MeanMeasure):
    """The mean of −ln(p), where p is the probability that was given to the true class.

    A probability below 2⁻⁵² counts as 2⁻⁵², so the loss is always finite.

    Examples
    --------
    >>> from simlab.kinds import LogLoss
    >>> measures = [LogLoss()]
    """

    kind: ClassVar[str] = "log_loss"
    needs: ClassVar[Need] = "probabilities"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, -np.log(LEAST_PROBABILITY)

    def terms(self, responses: Responses) -> Floats:
        own = np.take_along_axis(responses.values, responses.labels[..., None], -1)[..., 0]
        return -np.log(own.clip(min=LEAST_PROBABILITY))
