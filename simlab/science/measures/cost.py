"""The mean cost of a classifier's labels."""

from typing import ClassVar

import numpy as np

from simlab.science.core.fields import CostMatrix, check_costs
from simlab.science.core.responses import Responses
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
