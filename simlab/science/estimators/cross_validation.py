"""Estimators that test every point once on a classifier trained without it."""

from typing import Annotated, ClassVar, Self

from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.fields import ResampleCountOrAll
from simlab.science.core.splits import EveryFold, Folds, LeaveOneOut
from simlab.science.estimators.base import CountingEstimator, ResamplingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


class Loo(CountingEstimator):
    """Leave-one-out."""

    kind: ClassVar[str] = "loo"

    def estimate(self, trained: Trained) -> Floats:
        return trained.held_out_mistakes(LeaveOneOut()).rate(self.c)


class Cv(ResamplingEstimator):
    """Repeated k-fold cross-validation: mistakes over points tested."""

    kind: ClassVar[str] = "cv"

    folds: Annotated[int, Field(ge=2)] = 10
    """Parts that the sample is divided into."""
    repeats: ResampleCountOrAll = 1
    """Partitions, each drawn anew; or `all` that are possible, for `histogram`."""

    @property
    def splits(self) -> Folds | EveryFold:
        if self.repeats == "all":
            return EveryFold(self.stratify, self.folds)
        return Folds(self.folds, self.repeats, self.stratify)

    @classmethod
    def default_for(cls, setting: Setting) -> Self:
        return cls(folds=max(2, min(cls().folds, setting.sampling.n)))

    def check(self, setting: Setting) -> None:
        if self.folds > setting.sampling.n:
            raise InputError(
                f"{self.folds} folds are more than the {setting.sampling.n} points of the sample",
                ("folds",),
            )

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        self.require_closed_form(rule, "repeats")

    def estimate(self, trained: Trained) -> Floats:
        return trained.held_out_mistakes(self.splits).rate(self.c)
