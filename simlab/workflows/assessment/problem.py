"""A table's cell, trained: its sample is given, and its truth is unknown."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from simlab.caching import cached_property
from simlab.science.adapters.scikit_learn import Sklearn, SklearnStep
from simlab.science.cell import Cell
from simlab.science.classifiers.mapped import FeatureMap, Mapped
from simlab.science.core.classifiers import Choice, Classifiers, NotGivenError
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import NEEDS, Need
from simlab.science.core.sampling import Space, class_weights
from simlab.science.core.splits import Folds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.recommended import PARTITIONS, partitions
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.rules.features import Binned
from simlab.science.steps.features import Filling, Indicators, Log2, Logarithms, OneHot
from simlab.science.steps.pipeline import chain
from simlab.science.steps.reads import MinReads, Silencing
from simlab.science.steps.selection import Selector, Ttest
from simlab.science.tuning.stepwise import Backward
from simlab.tables import Table
from simlab.workflows.assessment.options import DEFAULT_RULE
from simlab.workflows.assessment.preparation import PREPARING, completed, has, links
from simlab.workflows.assessment.procedure import Procedure

AFFORDABLE = 2e9
"""About a second's multiplications, which is all that a second opinion may take."""


@dataclass(frozen=True)
class Problem:
    table: Table
    procedure: Procedure
    cell: Cell
    source: dict[str, Any] = field(default_factory=dict)
    """The table's `path` and `label`, and the user's options for reading it."""

    @property
    def rule(self) -> Rule:
        return self.cell.rules[0]

    @property
    def is_neutral(self) -> bool:
        """Whether the rule is the default, to which units and the classes' order mean nothing."""
        steps, base = links(self.rule)
        return base == DEFAULT_RULE and all(isinstance(s, (*PREPARING, Ttest)) for s in steps)

    @property
    def shares(self) -> Floats | None:
        return class_weights(self.procedure.c)

    @cached_property
    def _scaled(self) -> tuple[list[FeatureMap], Trained]:
        """The first steps, which every training set would do alike, are done one time."""
        steps, base = links(self.rule)
        sample, setting = self.cell.draw(range(1))[1], self.cell.setting
        maps: list[FeatureMap] = []
        for step in takewhile(_is_shared, steps):
            maps.append(step.feature_map(sample.whole(), setting, base))  # type: ignore[attr-defined]
            sample, setting = sample.but(features=maps[-1](sample.features)), step.after(setting)
        return maps, Trained(chain(steps[len(maps) :], base), sample, setting)

    @property
    def trained(self) -> Trained:
        """All that resampling repeats."""
        return self._scaled[1]

    @property
    def classifiers(self) -> Classifiers:
        """Of the whole procedure, for its `points`."""
        fitted = self.trained.classifiers
        for mapping in reversed(self._scaled[0]):
            fitted = Mapped(fitted, mapping)
        return fitted

    @cached_property
    def final(self) -> Trained:
        """The finished classifier on the points that the prior speaks of. It is not for refits.

        Those are the bins of `binned`, or else the features as numbers, with their gaps filled.
        """
        sample, setting = self.trained.sample, self.trained.setting
        points, fitted, base = sample.features, self.trained.classifiers, links(self.rule)[1]
        while isinstance(fitted, Mapped) and points.ndim > 2:
            if not (isinstance(base, Binned) or _prepares(fitted)):
                break
            points, fitted = fitted.mapping(points), fitted.classifiers
        if points.ndim > 2:
            points = completed(points)
            setting = replace(setting, space=Space(False, points.shape[2]), levels=())
        elif isinstance(base, Binned):
            setting = base.discrete_setting(setting)
            sample = sample.but(bins=setting.space.size, groups=None)
        setting = replace(setting, has_gaps=False)
        return Trained(self.rule, sample.but(features=points), setting, fitted=fitted)

    @property
    def fit_cost(self) -> int:
        """Roughly the multiplications of one fit, if the rule is a discriminant."""
        n, size = len(self.table.values), len(self._sources)
        (places,) = selected(self.trained.classifiers, 1)
        used = size if places is None else len(places)
        # Filling gaps writes all the features anew, which takes as long as many multiplications.
        return n * (50 + (90 if self.cell.setting.has_gaps else 1) * size + used * min(n, used))

    @property
    def may_economise(self) -> bool:
        """A user who names a rule gets every refit, however long it takes."""
        return links(self.rule)[1] is DEFAULT_RULE and not self.procedure.prior

    @cached_property
    def repeats(self) -> int:
        """Of cross-validation. They are fewer where each takes long."""
        affordable = int(AFFORDABLE / (4 * self.fit_cost)) if self.may_economise else PARTITIONS
        return min(max(affordable, 2), PARTITIONS)

    def partitions(self, need: Need = "labels") -> Folds:
        return partitions(self.trained.sample, need, repeats=self.repeats)

    @cached_property
    def responses(self) -> frozenset[Need]:
        """The sorts that the classifier gives."""

        def gives(need: Need) -> bool:
            try:
                self.trained.training_responses(need)
            except NotGivenError:
                return False
            return True

        return frozenset(filter(gives, NEEDS))

    def selections(self, fitted: Classifiers, sets: int) -> list[list[int]]:
        """The table's columns that each set's classifier uses; after selection, the best first."""
        return [
            self.candidates if places is None else [*dict.fromkeys(self._sources[places].tolist())]
            for places in selected(fitted, sets)
        ]

    @cached_property
    def _sources(self) -> Ints:
        """The table's column of each prepared feature. A category makes several."""
        levels = self.procedure.levels if has(self.rule, OneHot) else ()
        return np.repeat(range(len(self.table.features)), np.maximum(levels or 1, 1))

    @cached_property
    def candidates(self) -> list[int]:
        masks = (each.is_kept for each in self._scaled[0] if isinstance(each, Silencing))
        return np.flatnonzero(next(masks, np.ones(len(self.table.features)))).tolist()

    @cached_property
    def columns(self) -> list[int]:
        return self.selections(self.trained.classifiers, 1)[0]

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(self.table.features[column] for column in self.columns)

    @cached_property
    def selects(self) -> bool:
        """Whether the rule looks at the labels to choose among the features."""
        own = any(
            part.features < len(self._sources) if isinstance(part, Selector) else True
            for part in self.rule.with_parts()
            if isinstance(part, Selector | Backward)
        )
        return own or any(hasattr(each, "get_support") for each in sklearn_objects(self.rule))


def _is_shared(step: Kind) -> bool:
    return isinstance(step, Log2) or (isinstance(step, MinReads) and step.once)


def _prepares(fitted: Mapped) -> bool:
    return isinstance(fitted.mapping, Filling | Indicators | Logarithms | Silencing)


def selected(fitted: Classifiers, sets: int) -> list[Ints | None]:
    """Which of the prepared features each set's classifier selected, if it did."""
    while isinstance(fitted, Mapped) and _prepares(fitted):
        fitted = fitted.classifiers
    form = fitted.form()
    if form.features is not None:
        places = form.features.reshape(-1, form.features.shape[2])
        return list(np.broadcast_to(places, (sets, places.shape[1])))
    if isinstance(form, Choice):
        options = [selected(option, sets) for option in form.options]
        return [options[winner][place] for place, winner in enumerate(form.chosen.flat)]
    return [None] * sets


def sklearn_objects(rule: Rule) -> Iterator[Any]:
    """Those in a rule and its steps, nested ones too."""
    for part in rule.with_parts():
        if isinstance(part, Sklearn | SklearnStep):
            from simlab.science.adapters import sklearn_objects as objects

            build = objects.build_classifier if isinstance(part, Sklearn) else objects.build_step
            yield from objects.nested_objects(build(part.estimator, part.params))
