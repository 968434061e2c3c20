"""True and estimated values of the measures."""

from typing import ClassVar, cast

from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.measures.base import Measure
from simlab.science.measures.cost import Cost
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Output
from simlab.science.priors.base import belief_in


class TrueMeasure(Output):
    """The measure of the classifier trained on the whole sample."""

    kind: ClassVar[str] = "true_measure"
    is_optional: ClassVar[bool] = False
    dims: ClassVar[tuple[str, ...]] = ("rule", "measure")

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return bool(cell.measures)

    def compute(self, batch: Batch, rule: int, measure: int) -> Floats:
        chosen = batch.cell.measures[measure]
        return chosen.of(batch.true_law(rule, chosen.needs))


class EstimatedMeasure(Output):
    """The estimate of true_measure, from the sample alone."""

    kind: ClassVar[str] = "estimated_measure"
    is_optional: ClassVar[bool] = False
    dims: ClassVar[tuple[str, ...]] = ("rule", "estimator", "measure")

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return bool(cell.measures and cell.estimators)

    def compute(self, batch: Batch, rule: int, estimator: int, measure: int) -> Floats:
        method = batch.cell.estimators[estimator]
        return method.estimate_of(batch.trained(rule), batch.cell.measures[measure])


class ConditionalRmsMeasure(Output):
    """The RMS of the Bayesian estimate of a cost, given the sample."""

    kind: ClassVar[str] = "conditional_rms_measure"
    dims: ClassVar[tuple[str, ...]] = ("rule", "measure")

    def serves(self, measure: Measure) -> bool:
        return isinstance(measure, Cost)

    def compute(self, batch: Batch, rule: int, measure: int) -> Floats:
        belief, costs = (
            belief_in(batch.cell.setting),
            cast(Cost, batch.cell.measures[measure]).matrix,
        )
        return belief.conditional_rms(batch.sample, batch.trained(rule).classifiers, costs)
