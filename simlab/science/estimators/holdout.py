"""Estimators that keep a random test set apart."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import ResampleCount
from simlab.science.core.setting import Setting
from simlab.science.core.splits import RandomSplits, keeping_subjects
from simlab.science.estimators.base import ResamplingEstimator
from simlab.science.estimators.trained import Trained

TestFraction = Annotated[float, Field(gt=0, lt=1)]


def check_test_size(splits: RandomSplits, setting: Setting) -> None:
    n, units = setting.units, setting.unit_name
    if not 0 < (size := splits.size(n)) < n:
        raise InputError(
            f"leaves {size} of {n} {units} to test and {n - size} to train; each needs one",
            ("test_fraction",),
        )


class SplittingEstimator(ResamplingEstimator):
    @property
    @abstractmethod
    def splits(self) -> RandomSplits: ...

    def check(self, setting: Setting) -> None:
        check_test_size(self.splits, setting)


class Holdout(SplittingEstimator):
    """One random part of the sample tests a classifier that was trained on the rest.

    Examples
    --------
    >>> from simlab.kinds import Holdout
    >>> estimators = [Holdout(test_fraction=0.25, stratify=True)]
    """

    kind: ClassVar[str] = "holdout"

    test_fraction: TestFraction = 0.3
    """The share of the points that are held out, rounded to a whole number of points."""

    @property
    def splits(self) -> RandomSplits:
        return RandomSplits(self.test_fraction, self.stratify)

    def classifiers(self, trained: Trained) -> Classifiers:
        """The classifiers that are tested."""
        splits = keeping_subjects(self.splits, self.view_of(trained).dealt)
        training = splits.training_sets(trained.sample, range(1))
        return trained.rule.fit(training, trained.setting)


class Subsampling(SplittingEstimator):
    """The mean of many holdout estimates, also called Monte Carlo cross-validation.

    Examples
    --------
    >>> from simlab.kinds import Subsampling
    >>> estimators = [Subsampling(repeats=50, test_fraction=0.2)]
    """

    kind: ClassVar[str] = "subsampling"

    repeats: ResampleCount = 25
    """The number of random splits."""
    test_fraction: TestFraction = 0.1
    """The share of the points that each split holds out, rounded to a whole number of points."""

    @property
    def splits(self) -> RandomSplits:
        return RandomSplits(self.test_fraction, self.stratify, self.repeats)
