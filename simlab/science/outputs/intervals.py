"""The ends of the intervals."""

from typing import ClassVar

from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Output


class IntervalEnd(Output):
    is_optional: ClassVar[bool] = False
    dims: ClassVar[tuple[str, ...]] = ("rule", "interval")
    end: ClassVar[int]

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return bool(cell.intervals)

    def compute(self, batch: Batch, rule: int, interval: int) -> Floats:
        trained, method = batch.trained(rule), batch.cell.intervals[interval]
        return trained.cached(("interval", interval), lambda: method.clipped(trained))[self.end]


class IntervalLow(IntervalEnd):
    """The lower end of the interval."""

    kind: ClassVar[str] = "interval_low"
    end: ClassVar[int] = 0


class IntervalHigh(IntervalEnd):
    """The upper end of the interval."""

    kind: ClassVar[str] = "interval_high"
    end: ClassVar[int] = 1
