"""Estimators that test every point once on a classifier trained without it."""

from typing import Annotated, ClassVar, Self

from pydantic import Field

from simlab.errors import InputError
from simlab.science.arrays import Floats
from simlab.science.estimators.base import CountingEstimator, ResamplingEstimator
from simlab.science.fields import ResampleCount
from simlab.science.setting import Setting
from simlab.science.splits import Folds, LeaveOneOut
from simlab.science.trained import Trained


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
    repeats: ResampleCount = 1
    """Partitions, each drawn anew."""

    @classmethod
    def default_for(cls, setting: Setting) -> Self:
        return cls(folds=max(2, min(cls().folds, setting.sampling.n)))

    def check(self, setting: Setting) -> None:
        if self.folds > setting.sampling.n:
            raise InputError(
                f"{self.folds} folds are more than the {setting.sampling.n} points of the sample",
                ("folds",),
            )

    def estimate(self, trained: Trained) -> Floats:
        splits = Folds(self.folds, self.repeats, self.stratify)
        return trained.held_out_mistakes(splits).rate(self.c)
