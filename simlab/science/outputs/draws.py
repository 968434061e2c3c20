"""What each trial drew."""

from typing import ClassVar

from simlab.science.batch import Batch
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Output


class DrawnC(Output):
    """The P(class 0) of the trial's distribution."""

    kind: ClassVar[str] = "drawn_c"
    dims: ClassVar[tuple[str, ...]] = ()

    def compute(self, batch: Batch) -> Floats:
        return batch.truth.c[0]


class DrawnN0(Output):
    """The points of class 0 in the sample."""

    kind: ClassVar[str] = "drawn_n0"
    dims: ClassVar[tuple[str, ...]] = ()

    def compute(self, batch: Batch) -> Floats:
        return batch.sample.class_sizes[0].astype(float)
