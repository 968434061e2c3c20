"""True and estimated error rates."""

from typing import ClassVar

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.core.faults import checked_errors
from simlab.science.estimators.holdout import Holdout
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Output


class TrueError(Output):
    """The error of the classifier trained on the whole sample."""

    kind: ClassVar[str] = "true_error"
    is_optional: ClassVar[bool] = False

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return True

    def compute(self, batch: Batch, rule: int) -> Floats:
        return batch.truth.error(batch.class_errors(rule))


class EstimatedError(Output):
    """The estimate of true_error, from the sample alone."""

    kind: ClassVar[str] = "estimated_error"
    is_optional: ClassVar[bool] = False
    dims: ClassVar[tuple[str, ...]] = ("rule", "estimator")

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return bool(cell.estimators)

    def compute(self, batch: Batch, rule: int, estimator: int) -> Floats:
        method = batch.cell.estimators[estimator]
        return checked_errors(method.estimate(batch.trained(rule)), (len(batch.trials),), method)


class OptimalError(Output):
    """The Bayes error of the trial's distribution."""

    kind: ClassVar[str] = "optimal_error"
    dims: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        return cell.model.has_optimal_error

    def check(self, cell: Cell) -> None:
        if not cell.model.has_optimal_error:
            raise InputError(f"`{cell.model.kind}` has no known Bayes error")

    def compute(self, batch: Batch) -> Floats:
        return batch.truth.optimal_error()


class ConditionalRms(Output):
    """The RMS of the Bayesian estimate, given the sample."""

    kind: ClassVar[str] = "conditional_rms"

    def compute(self, batch: Batch, rule: int) -> Floats:
        belief = batch.cell.setting.belief()
        return belief.conditional_rms(batch.sample, batch.trained(rule).classifiers)


class HoldoutTrueError(Output):
    """The error of the classifier that holdout tests."""

    kind: ClassVar[str] = "holdout_true_error"

    def check(self, cell: Cell) -> None:
        if len(_holdouts(cell)) != 1:
            raise InputError("needs exactly one `holdout` estimator")

    def compute(self, batch: Batch, rule: int) -> Floats:
        (holdout,) = _holdouts(batch.cell)
        return batch.truth.error(batch.truth.class_errors(holdout.classifiers(batch.trained(rule))))


class Class0Error(Output):
    """The true error on class 0."""

    kind: ClassVar[str] = "class0_error"

    def compute(self, batch: Batch, rule: int) -> Floats:
        return batch.class_errors(rule)[0]


class Class1Error(Output):
    """The true error on class 1."""

    kind: ClassVar[str] = "class1_error"

    def compute(self, batch: Batch, rule: int) -> Floats:
        return batch.class_errors(rule)[1]


class EachClassError(Output):
    """The true error on a class."""

    kind: ClassVar[str] = "class_errors"

    def variables(self, cell: Cell) -> tuple[str, ...]:
        return _class_error_names(cell.setting.classes)

    def compute(self, batch: Batch, rule: int) -> dict[str, Floats]:
        errors = batch.class_errors(rule)
        return dict(zip(_class_error_names(len(errors)), errors, strict=True))


def _class_error_names(classes: int) -> tuple[str, ...]:
    return tuple(f"class{label}_error" for label in range(classes))


def _holdouts(cell: Cell) -> list[Holdout]:
    return [each for each in cell.estimators if isinstance(each, Holdout)]
