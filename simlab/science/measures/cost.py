"""The mean cost of a classifier's labels."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from simlab.errors import InputError
from simlab.science.core.fields import expecting
from simlab.science.core.responses import Responses
from simlab.science.core.sampling import CLASSES
from simlab.science.measures.base import Better, MeanMeasure
from simlab.science.numerics.arrays import Floats

Price = Annotated[float, Field(ge=-1e12, le=1e12)]


class Cost(MeanMeasure):
    """The mean cost of a decision, where mistakes have different prices."""

    kind: ClassVar[str] = "cost"
    better: ClassVar[Better] = "lower"

    matrix: Annotated[
        tuple[tuple[Price, ...], ...], expecting("rows of numbers, as [[0, 1], [5, 0]]")
    ]
    """`matrix[y][i]` is the cost of saying i when the class is y."""

    @field_validator("matrix")
    @classmethod
    def _check_shape(cls, matrix: Any) -> Any:
        size = len(CLASSES)
        if [len(row) for row in matrix] != [size] * size:
            raise InputError(f"must have {size} rows of {size} numbers, a row for each true class")
        return matrix

    @property
    def limits(self) -> tuple[float, float]:
        return np.min(self.matrix), np.max(self.matrix)

    def terms(self, responses: Responses) -> Floats:
        return np.array(self.matrix)[responses.labels, responses.values.astype(int)]
