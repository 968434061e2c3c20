"""The best of several rules, chosen anew in every fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, model_validator

from simlab import limits
from simlab.errors import InputError, within
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Choice, Classifiers, Form
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Splits
from simlab.science.estimators.base import AnyEstimator, Estimator
from simlab.science.estimators.cross_validation import Cv
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, Measure
from simlab.science.methods import AnyRule, Rule
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.rules.penalised.rules import is_fixed_lasso, on_one_path
from simlab.science.tuning.grid import grid_rules

_MOST_PATH_BYTES = 2**27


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
                rule.check_in(setting)
            except InputError as error:
                if self.candidates:
                    raise error.under("candidates", place) from None
                where = "".join(f"{key}: " for key in error.place)
                raise InputError(f"in candidate {place}, {where}{error}", ("grid",)) from None
        with within("measure"):
            self.criterion.check_classes(setting.classes)
            for rule in self._options:
                if (need := self.criterion.needs) not in (
                    rule.declared_responses(setting) or [need]
                ):
                    raise InputError(f"cannot judge `{rule.label}`, which gives no {need}")
        with within("by"):
            for rule in self._options:
                self.judge(setting).check_for(rule, self.criterion, setting)
        if len({rule.split_off_steps()[0] for rule in self._options}) > 1:
            raise InputError(
                "a step that changes the sample `once` must be the same in every candidate, "
                "since it is done before any split"
            )

    def takes_gaps_in(self, setting: Setting) -> bool:
        return True  # if the candidates do

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        given: list[Any] = [rule.declared_responses(setting) for rule in self._options]
        return super().declared_responses(setting) and (
            None if None in given else frozenset.intersection(*given)
        )

    def split_off_steps(self) -> tuple[tuple[Any, ...], Rule]:
        if not (steps := self._options[0].split_off_steps()[0]):
            return (), self
        rest = self.model_copy()
        rest._options = tuple(rule.split_off_steps()[1] for rule in self._options)
        return steps, rest

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        judge, criterion, entrants = self.judge(setting), self.criterion, []
        chosen = np.zeros(training.shape, np.int64)
        options = on_one_path(self._options) if self._path_bytes(setting) else self._options
        for places, sample in training.as_samples():
            entrants = self._entrants(options, sample, setting)
            if sample.n:
                estimates = [judge.estimate_of(each, criterion) for each in entrants]
                chosen.flat[places] = best(np.array(estimates), criterion)
        if training.resampled is None:
            contest = Contest(entrants, judge, criterion)
            return Winners([each.classifiers for each in entrants], chosen, contest)
        return Winners([rule.fit(training, setting) for rule in options], chosen)

    def working_bytes(self, setting: Setting) -> int:
        points = setting.sampling.n * (4 if setting.space.discrete else 8 * setting.space.size)
        own = sum(rule.working_bytes(setting) for rule in self._options)
        return points + own + self._path_bytes(setting)

    def _path_bytes(self, setting: Setting) -> int:
        """Of the fits that lassos on one path keep for a trial; 0 if they will not share one."""
        splits = getattr(self.judge(setting), "splits", None)
        sets = splits.count(setting.sampling.n) if isinstance(splits, Splits) else 1
        size = 8 * sets * (setting.space.size + 4) * sum(map(is_fixed_lasso, self._options))
        return size if size < _MOST_PATH_BYTES else 0

    def _entrants(self, options: Sequence[Rule], sample: Sample, setting: Setting) -> list[Trained]:
        needs = frozenset([self.measure.needs] if self.measure else [])
        return [Trained(rule, sample, setting, needs) for rule in options]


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
