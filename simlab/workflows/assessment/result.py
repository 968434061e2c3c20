"""What `assess` finds."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from simlab.caching import cached_property
from simlab.tables import Table
from simlab.tables.gaps import Missing
from simlab.workflows.assessment import planning, text
from simlab.workflows.assessment.performance import Performance
from simlab.workflows.assessment.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

    from simlab.workflows.assessment.classifier import TableClassifier

Interval = tuple[float, float]


class Making(NamedTuple):
    """How the classifier was made, so that it can be described and made again."""

    pose: Callable[[Table], Problem]
    missing: Missing | None
    seed: int


@dataclass(frozen=True, repr=False)
class Assessment:
    """One classifier, its error estimates and their accuracy. Printing it gives a report."""

    n: int
    n0: int
    n1: int
    class0: str
    """The label of class 0, as the table spells it."""
    class1: str
    classes: dict[str, int]
    """The size of every class, in order."""
    features: tuple[str, ...]
    """Those that the classifier uses."""
    candidates: int
    """How many features they were selected from."""
    bins: int | None
    """None if the features are continuous."""
    rule: dict[str, Any]
    prior: dict[str, Any]
    """The prior in force, as a block of a spec."""
    calibration: dict[str, float] | None
    """The `nu`, `kappa` and `scale` that a calibrated prior found for the features in use."""
    estimates: dict[str, float]
    rms: dict[str, float]
    """Of each estimate, given this sample."""
    conditional_rms: float
    """The `rms` of `bayes`."""
    interval: Interval
    """For the true error."""
    level: float
    basis: Literal["posterior", "cross-validation"]
    """Where `rms` and `interval` come from."""
    cross_validated_interval: Interval
    """One that needs no prior, from a beta law. It is mostly wider than it need be."""
    recommended: dict[str, Any]
    """What to quote: an `estimator`, its `estimate`, and an `interval`."""
    baseline: float
    """The error of always naming the commonest class."""
    beats_baseline: bool
    """Whether the whole interval by cross-validation lies below that."""
    measures: dict[str, float]
    """By cross-validation: the balanced error, and those that have `intervals`."""
    intervals: dict[str, Interval]
    """For the error, and for sensitivity, specificity and AUC, or else each class's error."""
    class_errors: dict[str, float]
    confusion: list[list[float]]
    """The samples of each class (rows) that get each label, on average over the partitions."""
    selection: dict[str, float]
    """The share of the refits that selected each of `features`, and then the commonest others."""
    subjects: int | None
    """How many, under `groups`."""
    bounds: dict[str, float]
    """Distribution-free bounds on the RMS over all samples of this size, where one is known."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _performance: Performance = field(compare=False)
    _making: Making = field(compare=False)
    _posterior_is_doubted: bool = field(compare=False)

    @cached_property
    def classifier(self) -> "TableClassifier":
        """The one that was trained on the whole table, as a scikit-learn estimator."""
        from simlab.workflows.assessment.classifier import TableClassifier

        table, (pose, missing, _) = self._performance.problem.table, self._making
        return TableClassifier(table, pose, imputes=missing == "impute").trained_on(table)

    @property
    def predictions(self) -> "pd.DataFrame":
        """What each sample was called when it was held out, in the table's order."""
        import pandas as pd

        return pd.DataFrame(self._performance.predictions())

    @property
    def methods(self) -> str:
        """A paragraph for the methods section of a paper."""
        return text.methods(self)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def records(self) -> list[dict[str, Any]]:
        """A row for each estimator."""
        return [
            {
                "estimator": name,
                "estimate": estimate,
                "rms": self.rms[name],
                "bound": self.bounds.get(name),
            }
            for name, estimate in self.estimates.items()
        ]

    def spec(self) -> dict[str, Any]:
        """A study of samples like this one, at this size and larger ones along the axis `n`."""
        return planning.study(self._performance.problem, self.estimates["cv"])

    def write_spec(self, path: str | PathLike[str]) -> None:
        """Save `spec` as YAML."""
        planning.write(self.spec(), path)

    def __repr__(self) -> str:
        return text.report(self)
