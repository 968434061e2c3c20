"""What a table shows of its classifier: estimates, measures, mistakes and features."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.kinds import built_in
from simlab.science.core.responses import Need, Responses
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.cross_validation import Cv
from simlab.science.estimators.holdout import Holdout
from simlab.science.exact import bounds
from simlab.science.intervals.error_laws import PosteriorError
from simlab.science.intervals.recommended import Recommended, partitions
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.measures.rates import ClassError, Sensitivity, Specificity
from simlab.science.numerics.arrays import Floats
from simlab.science.rules.histogram import Histogram
from simlab.tables import Table
from simlab.tables.gaps import Missing
from simlab.workflows.assessment.problem import Problem, selections

_MOST_LISTED = 50
_BESIDE_CV = ("loo", "boot632plus", "boot632", "boot0", "holdout", "bolstered", "plug_in", "resub")
# These test the finished classifier on new points, so they take it on the space that it lives in.
_ON_NEW_POINTS = ("bolstered", "plug_in")


@dataclass(frozen=True)
class Performance:
    """All figures of labels are from the same partitions, and so are all figures of scores."""

    problem: Problem

    @cached_property
    def class_shares(self) -> Floats:
        """In the population, if the user gave them; otherwise in the table."""
        sample, c = self.problem.trained.sample, self.problem.shares
        return (sample.class_sizes / sample.n if c is None else c)[:, 0]

    @property
    def baseline(self) -> float:
        """The error of always naming the commonest class."""
        return float(np.sort(self.class_shares)[:-1].sum())

    @property
    def commonest_class(self) -> str:
        return self.problem.table.classes[self.class_shares.argmax()]

    @property
    def measures(self) -> list[Measure]:
        if (classes := self.problem.trained.sample.classes) > 2:
            return [ClassError(number=label) for label in range(classes)]
        return [Sensitivity(), Specificity(), *([Auc()] if self.problem.gives("scores") else [])]

    def estimate(self, measure: Measure) -> float:
        trained = self.problem.trained
        splits = partitions(trained.sample, measure.needs)
        return float(trained.held_out(splits, measure, self.problem.shares)[0])

    def interval(self, measure: Measure, level: float) -> tuple[float, float]:
        target = None if measure is ERROR_RATE else measure
        method = Recommended(level=level, c=self.problem.c, measure=target)
        low, high = method.clipped(self.problem.trained)[:, 0].tolist()
        return low, high

    @cached_property
    def confusion(self) -> Floats:
        """The samples of each true class (rows) that got each label, on average over partitions."""
        labels = self.problem.trained.sample.labels[0]
        return np.eye(self._votes.shape[1])[labels.astype(int)].T @ self._votes

    @property
    def class_errors(self) -> dict[str, float]:
        errors = 1 - self.confusion.diagonal() / self.confusion.sum(axis=1)
        return dict(zip(self.problem.table.classes, errors.clip(min=0).tolist(), strict=True))

    def predictions(self) -> dict[str, Any]:
        """Columns with a row for each sample, in the table's order."""
        table, rows = self.problem.table, np.argsort(self.problem.order)
        assert table.labels is not None
        names, votes, labels = (
            typed_labels(table.classes),
            self._votes[rows],
            table.labels.astype(int),
        )
        columns = {
            "sample": table.samples,
            **({"subject": table.groups} if table.groups else {}),
            "label": names[labels],
            "predicted": names[votes.argmax(axis=1)],
            "missed": (1 - votes[np.arange(len(labels)), labels]).round(6),
        }
        if self.problem.gives("scores"):
            scores = self.held_out("scores")
            with np.errstate(invalid="ignore"):  # a refit that saw one class scores infinity
                columns["score"] = scores.values[0, rows].mean(
                    axis=1, dtype=float, where=scores.weights[0, rows]
                )
        return columns

    def selection(self) -> dict[str, float]:
        """The share of the refits that selected each feature in use, and the commonest others."""
        problem, trained = self.problem, self.problem.trained
        if len(problem.columns) == len(problem.table.features):
            return {}
        splits = partitions(trained.sample)
        counts: Counter[int] = Counter()
        for _, sets, _, classifiers in trained.refits(splits).fits():
            for selected in selections(classifiers, len(sets)):
                counts.update(
                    range(len(problem.table.features)) if selected is None else selected.tolist()
                )
        columns = dict.fromkeys([*problem.columns, *dict(counts.most_common(_MOST_LISTED))])
        total = splits.count(trained.sample.n)
        return {problem.table.features[column]: counts[column] / total for column in columns}

    def held_out(self, need: Need) -> Responses:
        trained = self.problem.trained
        return trained.refits(partitions(trained.sample, need)).held_out(need)

    @cached_property
    def _votes(self) -> Floats:
        """(points, classes): the share of the partitions that gave each label."""
        given = self.held_out("labels").values[0].astype(int)
        return np.eye(len(self.problem.table.classes))[given].mean(axis=1)


@dataclass(frozen=True, repr=False)
class Assessed:
    """The attributes of an `Assessment`, which documents them."""

    n: int
    n0: int
    n1: int
    class0: str
    class1: str
    classes: dict[str, int]
    features: tuple[str, ...]
    candidates: int
    bins: int | None
    rule: dict[str, Any]
    prior: dict[str, Any]
    calibration: dict[str, float] | None
    estimates: dict[str, float]
    rms: dict[str, float]
    conditional_rms: float
    interval: tuple[float, float]
    level: float
    basis: Literal["posterior", "cross-validation"]
    recommended: dict[str, Any]
    baseline: float
    beats_baseline: bool
    measures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    class_errors: dict[str, float]
    confusion: list[list[float]]
    selection: dict[str, float]
    subjects: int | None
    bounds: dict[str, float]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    _performance: Performance = field(compare=False)
    _pose: Callable[[Table], Problem] = field(compare=False)
    _missing: Missing | None = field(compare=False)
    _posterior_is_doubted: bool = field(compare=False)


def estimates(problem: Problem, posterior: PosteriorError) -> dict[str, float]:
    """Every estimate of the error that applies."""
    splits, found = partitions(problem.trained.sample), {"bayes": float(posterior.mean[0])}
    others = (Estimator.parse(built_in("estimator", name)) for name in _BESIDE_CV)
    for each in (Cv(folds=splits.folds, repeats=splits.repeats), *others):
        estimator = each.model_copy(update={"c": problem.c})
        trained = problem.final if estimator.kind in _ON_NEW_POINTS else problem.trained
        try:
            estimator.check(trained.setting)
        except InputError:
            continue
        found[estimator.kind] = float(estimator.estimate_of(trained, ERROR_RATE)[0])
    return found


def distribution_free_bounds(problem: Problem) -> dict[str, float]:
    """On the RMS over all samples of this size, of those estimates for which one is known."""
    rule, setting = problem.trained.rule, problem.trained.setting
    if setting.sampling.stratified or problem.trained.sample.groups is not None:
        return {}
    n = setting.sampling.n
    found = {"holdout": bounds.holdout_rms(Holdout().splits.size(n))}
    if isinstance(rule, Histogram) and setting.classes == 2:
        found |= {"loo": bounds.loo_rms(n), "resub": bounds.resub_rms(n, setting.space.size)}
    return {name: float(bound) for name, bound in found.items()}


def typed_labels(classes: tuple[str, ...]) -> Any:
    """As pandas would read them: whole numbers, truth values, or else text."""
    if all(label.removeprefix("-").isdecimal() for label in classes):
        return np.array([int(label) for label in classes])
    if {label.casefold() for label in classes} == {"true", "false"}:
        return np.array([label.casefold() == "true" for label in classes])
    return np.array(classes, object)
