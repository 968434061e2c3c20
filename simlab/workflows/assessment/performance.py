"""What cross-validation shows of a classifier: its measures, its mistakes and its features."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.runner.native_threads import single_threaded_blas
from simlab.science.core.fields import Shares, simplest_shares
from simlab.science.core.responses import Need, Responses
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.recommended import Recommended
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.measures.rates import BalancedError, ClassError, Sensitivity, Specificity
from simlab.science.numerics.arrays import Floats
from simlab.science.rules.discriminants.rules import Discriminant
from simlab.science.steps.base import Resampler
from simlab.science.steps.threshold import Adjustment, Threshold
from simlab.workflows.assessment.problem import Problem, sklearn_objects

BALANCED_ERROR = BalancedError()
_MOST_LISTED = 50

Span = tuple[float, float]


@dataclass(frozen=True)
class Performance:
    """All figures of labels are from the same partitions, and so are all figures of scores."""

    problem: Problem

    @cached_property
    def class_shares(self) -> Floats:
        """In the population, if the user gave them; otherwise in the table."""
        sample, c = self.problem.trained.sample, self.problem.shares
        return (sample.class_sizes / sample.n if c is None else c)[:, 0]

    @cached_property
    def criterion(self) -> Measure:
        """What the rule tries to make small, and so what it is judged by."""
        is_balanced = np.ptp(self.class_shares) > 0 and _takes_classes_alike(self.problem)
        return BALANCED_ERROR if is_balanced else ERROR_RATE

    @property
    def judged_shares(self) -> Floats:
        """The weight of each class in the `criterion`."""
        shares = self.class_shares
        return shares if self.criterion is ERROR_RATE else np.full(len(shares), 1 / len(shares))

    @property
    def baseline(self) -> float:
        """The `criterion` of always naming the commonest class."""
        return float(np.sort(self.judged_shares)[:-1].sum())

    @property
    def commonest_class(self) -> str:
        return self.problem.table.classes[self.class_shares.argmax()]

    @property
    def measures(self) -> list[Measure]:
        """Those that the report gives."""
        own: list[Measure] = [Sensitivity(), Specificity()]
        if (classes := len(self.problem.table.classes)) > 2:
            own = [ClassError(number=label) for label in range(classes)]
        own += [Auc()] * ("scores" in self.problem.responses)
        return [ERROR_RATE, *[BALANCED_ERROR] * (self.criterion is BALANCED_ERROR), *own]

    def estimate(self, measure: Measure) -> float:
        trained = self.refitted(measure.needs)
        splits = self.problem.partitions(measure.needs)
        return float(trained.held_out(splits, measure, self.problem.shares)[0])

    def interval(self, measure: Measure, level: float) -> Span:
        c: Shares | None = self.problem.procedure.c
        if measure is BALANCED_ERROR:
            measure, c = ERROR_RATE, simplest_shares(tuple(self.judged_shares.tolist()))
        target = None if measure is ERROR_RATE else measure
        method = Recommended(level=level, c=c, measure=target, repeats=self.problem.repeats)
        low, high = method.clipped(self.refitted(measure.needs))[:, 0].tolist()
        return low, high

    def refit(self, level: float) -> tuple[dict[str, Span], dict[str, float]]:
        """The intervals and the `selection`. A built-in rule's refits for each run side by side."""

        def intervals(need: Need) -> dict[str, Span]:
            own = (each for each in self.measures if each.needs == need)
            return {each.label: self.interval(each, level) for each in own}

        if any(part.runs_user_code for part in self.problem.rule.with_parts()):
            return intervals("labels") | intervals("scores"), self.selection()
        self.refitted("labels")  # the one fit that they share
        with single_threaded_blas(), ThreadPoolExecutor(2) as pool:
            ranked, selection = pool.submit(intervals, "scores"), pool.submit(self.selection)
            return intervals("labels") | ranked.result(), selection.result()

    def refitted(self, need: Need) -> Trained:
        return self._for_scores if need == "scores" else self._for_labels

    @cached_property
    def _for_labels(self) -> Trained:
        trained, needs = self.problem.trained, self.problem.responses - {"scores"}
        return replace(trained, needs=needs, fitted=trained.classifiers)

    @cached_property
    def _for_scores(self) -> Trained:
        trained = self.problem.trained
        if not self._is_mirrored:
            return trained
        return replace(trained, sample=trained.sample.but(labels=~trained.sample.labels))

    @property
    def _is_mirrored(self) -> bool:
        """Stratified folds follow the order of the classes, on which the AUC should not depend."""
        classes = self.problem.table.classes
        return self.problem.is_neutral and classes[0] > classes[1]

    def held_out(self, need: Need) -> Responses:
        trained = self.refitted(need)
        found = trained.refits(self.problem.partitions(need)).held_out(need)
        if need == "scores" and self._is_mirrored:
            return replace(found, values=-found.values, labels=1 - found.labels)
        return found

    @cached_property
    def _votes(self) -> Floats:
        """(points, classes): the share of the partitions that gave each label."""
        given = self.held_out("labels").values[0].astype(int)
        return np.eye(len(self.problem.table.classes))[given].mean(axis=1)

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
        """Columns with a row for each sample."""
        table, labels = self.problem.table, self.problem.trained.sample.labels[0].astype(int)
        names = typed_labels(table.classes)
        columns = {
            "sample": table.samples,
            **({"subject": table.groups} if table.groups else {}),
            "label": names[labels],
            "predicted": names[self._votes.argmax(axis=1)],
            "missed": (1 - self._votes[np.arange(len(labels)), labels]).round(6),
        }
        if "scores" in self.problem.responses:
            scores = self.held_out("scores")
            with np.errstate(invalid="ignore"):  # a refit that saw one class scores infinity
                columns["score"] = scores.values[0].mean(1, float, where=scores.weights[0])
        return columns

    def selection(self) -> dict[str, float]:
        """The share of the refits that selected each feature in use, and the commonest others."""
        problem, trained = self.problem, self.problem.trained
        if not problem.selects or len(problem.columns) == len(problem.candidates):
            return {}
        refits, total = trained.refits(problem.partitions()), 0
        counts: Counter[int] = Counter()
        for _, sets, _, fitted in refits.fits():
            total += len(sets)
            for columns in problem.selections(fitted, len(sets)):
                counts.update(columns)
        listed = dict.fromkeys([*problem.columns, *dict(counts.most_common(_MOST_LISTED))])
        return {problem.table.features[column]: counts[column] / total for column in listed}


def _takes_classes_alike(problem: Problem) -> bool:
    """Whether the rule takes the classes as equally likely, by its outermost part that says."""
    for part in problem.rule.with_parts():
        if isinstance(part, Adjustment):
            return isinstance(part, Threshold) and part.at == "prevalence"
        if isinstance(part, Resampler):
            return True
        if isinstance(part, Discriminant):
            return part.priors in ("equal", 0.5) and not part.costs
    weights = (getattr(each, "class_weight", None) for each in sklearn_objects(problem.rule))
    return "balanced" in weights


def typed_labels(classes: tuple[str, ...]) -> NDArray[Any]:
    """As pandas would read them: whole numbers, truth values, or else text."""
    if all(label.removeprefix("-").isdecimal() for label in classes):
        return np.array([int(label) for label in classes])
    if {label.casefold() for label in classes} == {"true", "false"}:
        return np.array([label.casefold() == "true" for label in classes])
    return np.array(classes, object)
