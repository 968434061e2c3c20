"""The estimator that keeps a test set apart."""

from typing import Annotated, ClassVar

from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.sampling import round_half_up
from simlab.science.core.splits import HeldOut
from simlab.science.estimators.base import ResamplingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting


class Holdout(ResamplingEstimator):
    """Part of the sample tests a classifier trained on the rest."""

    kind: ClassVar[str] = "holdout"

    test_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.3
    """Share of the sample that tests, rounded half up."""

    def splits(self, n: int) -> HeldOut:
        return HeldOut(round_half_up(n * self.test_fraction), self.stratify)

    def check(self, setting: Setting) -> None:
        n = setting.sampling.n
        if not 0 < (size := self.splits(n).size) < n:
            raise InputError(
                f"leaves {size} of {n} points to test and {n - size} to train; each needs one",
                ("test_fraction",),
            )

    def estimate(self, trained: Trained) -> Floats:
        return trained.held_out_mistakes(self.splits(trained.sample.n)).rate(self.c)

    def classifiers(self, trained: Trained) -> Classifiers:
        """The classifiers that are tested."""
        training = self.splits(trained.sample.n).training_sets(trained.sample, range(1))
        return trained.rule.fit(training, trained.setting)
