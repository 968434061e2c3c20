"""The best of several rules, chosen anew in every fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.batch import gives
from simlab.science.cell import Cell
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Choice, Classifiers, Form
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.estimators.base import AnyEstimator, Estimator
from simlab.science.estimators.cross_validation import Cv
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, Measure
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import AnyRule, Rule
from simlab.science.tuning.copies import counting_copies
from simlab.science.tuning.grid import grid_rules


class Tuned(Rule):
    """The best of several candidate rules by an estimate, refitted on the whole training set.

    The choice is part of the rule, so every fold and resample makes its own.

    Examples
    --------
    >>> from simlab.kinds import Cv, Tuned
    >>> by_grid = Tuned(base="knn", grid={"neighbors": [1, 3, 5]}, by=Cv(folds=5))
    >>> by_list = Tuned(candidates=["lda", "qda"], measure="auc")
    """

    kind: ClassVar[str] = "tuned"

    candidates: Annotated[tuple[AnyRule, ...], Field(max_length=limits.CANDIDATES)] = ()
    """The rules to choose among. The earliest wins a tie."""
    base: Any = None
    """A rule whose parameters the `grid` sets. Give these two in place of `candidates`."""
    grid: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(default_factory=dict)
    """The values to try, as {neighbors: [1, 3, 5]} or {select.features: [5, 20]}."""
    by: AnyEstimator | None = None
    """The estimator that judges the candidates. The default is 10-fold cross-validation."""
    measure: AnyMeasure | None = None
    """The measure by which the candidates are judged. The default is the error rate."""

    _options: tuple[Rule, ...] = PrivateAttr(())

    @model_validator(mode="after")
    def _list_options(self) -> Self:
        if {self.base is not None, bool(self.grid)} != {not self.candidates}:
            raise InputError("needs either `candidates`, or both `base` and `grid`")
        if self.criterion.better is None:
            message = f"`{self.criterion.label}` cannot pick a winner: neither way is better"
            raise InputError(message, ("measure",))
        self._options = self.candidates or tuple(grid_rules(self.base, self.grid))
        return self

    @property
    def criterion(self) -> Measure:
        return self.measure or ERROR_RATE

    @property
    def promised_forms(self) -> set[type[Form]]:
        return {form for rule in self._options for form in rule.promised_forms}

    def judge(self, setting: Setting) -> Estimator:
        return self.by or Cv.default_for(setting)

    def with_parts(self) -> Iterator[Kind]:
        yield self
        for part in filter(None, (*self._options, self.by, self.measure)):
            yield from part.with_parts()

    def check(self, setting: Setting) -> None:
        for place, rule in enumerate(self._options):
            try:
                rule.check(setting)
            except InputError as error:
                if self.candidates:
                    raise error.under("candidates", place) from None
                where = "".join(f"{key}: " for key in error.place)
                raise InputError(f"in candidate {place}, {where}{error}", ("grid",)) from None
        try:
            self.criterion.check_classes(setting.classes)
        except InputError as error:
            raise error.under("measure") from None
        judge = self.judge(setting)
        try:
            judge.check(setting)
            for rule in self._options:
                judge.check_rule(rule, setting)
                if not judge.applies(rule, self.criterion):
                    raise InputError(
                        f"has no meaning for the {self.criterion.label} of `{rule.label}`"
                    )
        except InputError as error:
            raise error.under("by") from None

    def check_responses(self, cell: Cell) -> None:
        """Raise `InputError` if a candidate does not give what the `measure` reads."""
        need, contest = self.criterion.needs, replace(cell, rules=self._options)
        for place, rule in enumerate(self._options if need != "labels" else ()):
            if not gives(contest, place, need):
                raise InputError(
                    f"cannot judge `{rule.label}`, which gives no {need}", ("measure",)
                )

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        judge, criterion, entrants = self.judge(setting), self.criterion, []
        chosen = np.zeros(training.shape, np.int64)
        for places, sample in training.as_samples():
            entrants = self._entrants(sample, setting)
            if sample.n:
                estimates = [judge.estimate_of(each, criterion) for each in entrants]
                chosen.flat[places] = best(np.array(estimates), criterion)
        if training.resampled is None:
            contest = Contest(entrants, judge, criterion)
            return Winners([each.classifiers for each in entrants], chosen, contest)
        return Winners([rule.fit(training, setting) for rule in self._options], chosen)

    def bytes_per_fit(self, setting: Setting) -> int:
        points = setting.sampling.n * (4 if setting.space.discrete else 8 * setting.space.size)
        return points + sum(rule.bytes_per_fit(setting) for rule in self._options)

    def _entrants(self, sample: Sample, setting: Setting) -> list[Trained]:
        needs = frozenset([self.measure.needs] if self.measure else [])
        rules = (counting_copies(rule, sample) for rule in self._options)
        return [Trained(rule, sample, setting, needs) for rule in rules]


def best(estimates: Floats, measure: Measure) -> Ints:
    """The first best place along the first axis. An estimate that is undefined loses."""
    badness = estimates if measure.better == "lower" else -estimates
    return np.where(np.isnan(badness), np.inf, badness).round(12).argmin(axis=0)


@dataclass(frozen=True)
class Contest:
    """The candidates on the whole sample, which still hold their refits."""

    entrants: Sequence[Trained]
    judge: Estimator
    criterion: Measure


@dataclass(frozen=True)
class Winners(Wrapper):
    options: Sequence[Classifiers]
    chosen: Ints
    """(trials, sets)"""
    contest: Contest | None = None

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        found: Any = None
        for place, option in enumerate(self.options):
            if (has_won := self.chosen == place).any():
                values = option.respond(need, features)
                has_won = has_won[:, None, :, None] if values.ndim > 3 else has_won[:, None]
                found = values if found is None else np.where(has_won, values, found)
            elif need != "labels":  # if one cannot give these, that must not depend on who won
                option.respond(need, features[:, :1])
        return found

    def form(self) -> Choice:
        return Choice(self.options, self.chosen, classifiers=self)

    def own_object(self, trial: int) -> Any:
        winner = self.options[self.chosen[trial, 0]]
        return winner.own_object(trial) if winner.form().features is None else None

    def describe(self) -> dict[str, Any]:
        return {"chosen": (place := int(self.chosen[0, 0])), **self.options[place].describe()}
