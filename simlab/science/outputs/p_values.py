"""What the tests leave in the store."""

from typing import ClassVar

from simlab.science.batch import Batch
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Output


class PValue(Output):
    """The p-value of the test."""

    kind: ClassVar[str] = "p_value"
    is_optional: ClassVar[bool] = False
    dims: ClassVar[tuple[str, ...]] = ("rule", "test")

    def compute(self, batch: Batch, rule: int, test: int) -> Floats:
        cell = batch.cell
        rules = {each.label: batch.trained(place) for place, each in enumerate(cell.rules)}
        return cell.tests[test].p_values_of(cell.rules[rule].label, rules)
