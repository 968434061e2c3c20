"""Intervals from test sets that are drawn at random."""

from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import ResampleCount
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Folds, RandomSplits, keeping_subjects
from simlab.science.estimators.holdout import TestFraction, check_test_size
from simlab.science.estimators.trained import Trained
from simlab.science.intervals import formulas
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, Losses
from simlab.science.measures.base import Share
from simlab.science.methods import response_bytes
from simlab.science.numerics.arrays import BATCH_BYTES


class SplittingInterval(Interval):
    test_fraction: TestFraction = 0.1
    """The share of the points that each split holds out, rounded to a whole number of points."""
    stratify: bool = False
    """Whether every split keeps the sample's class shares."""

    @property
    def splits(self) -> RandomSplits:
        return RandomSplits(self.test_fraction, self.stratify)

    def check(self, setting: Setting) -> None:
        check_test_size(self.splits, setting)
        n, are_mixed = setting.units, setting.subjects and setting.subjects.are_mixed
        if self.target.needs == "scores" and self.splits.size(n) < 2 and not are_mixed:
            message = f"leaves 1 of {n} {setting.unit_name} to test, but"
            raise InputError(f"{message} `{self.target.label}` compares two", ("test_fraction",))

    def working_bytes(self, setting: Setting) -> int:
        return response_bytes(setting, setting.sampling.n * self.splits.repeats)


class HoldoutInterval(SplittingInterval):
    """An interval from one held-out test set.

    It is Wilson's interval for a share of points, such as the error rate, and a normal interval
    for any other mean.

    Examples
    --------
    >>> from simlab.kinds import HoldoutInterval
    >>> intervals = [HoldoutInterval(test_fraction=0.5)]
    """

    kind: ClassVar[str] = "holdout"

    test_fraction: TestFraction = 0.3
    """The share of the points that are held out, rounded to a whole number of points."""

    def check(self, setting: Setting) -> None:
        self.require_a_mean()
        super().check(setting)

    def bounds(self, trained: Trained) -> Ends:
        held_out = trained.refits(self.splits).held_out(self.target.needs)
        tested = Losses.of(self.target, held_out, trained.dealt)
        if isinstance(self.target, Share):
            return formulas.wilson(tested.mean[:, 0], tested.points[:, 0], self.level)
        return formulas.wald(tested, self.level)


class CorrectedT(SplittingInterval):
    """Nadeau and Bengio's t interval from many random splits, widened for their overlap.

    With J splits into n₁ training and n₂ test points, it is the mean estimate ± t·s·√(1/J + n₂/n₁).
    Here s is the estimates' standard deviation, and t is Student's quantile with J − 1 degrees of
    freedom.

    Examples
    --------
    >>> from simlab.kinds import CorrectedT
    >>> intervals = [CorrectedT(measure="auc", test_fraction=0.2, stratify=True)]
    """

    kind: ClassVar[str] = "corrected_t"

    repeats: Annotated[int, Field(ge=2, le=limits.RESAMPLES)] = 25
    """The number of random splits."""

    @property
    def splits(self) -> RandomSplits:
        return replace(super().splits, repeats=self.repeats)

    def bounds(self, trained: Trained) -> Ends:
        by_split = self.target.by_group(trained.refits(self.splits).held_out(self.target.needs))
        n = trained.dealt.subject_count
        tests = self.splits.size(n)
        return formulas.corrected_t(by_split, tests / (n - tests), self.level)


class ConservativeZ(SplittingInterval):
    """Nadeau and Bengio's normal interval around the mean of many random splits.

    Its width comes from how much that mean differs between two halves of the sample.

    Each half keeps the full number of test points. If the halves give a and b, the variance is the
    mean of (a − b)²/2 over the `halvings`.

    Examples
    --------
    >>> from simlab.kinds import ConservativeZ
    >>> intervals = [ConservativeZ(halvings=5)]
    """

    kind: ClassVar[str] = "conservative_z"

    repeats: ResampleCount = 15
    """The number of random splits of the whole sample, and of each half."""
    halvings: ResampleCount = 10
    """The number of times that the sample is divided into two halves."""

    @property
    def splits(self) -> RandomSplits:
        return replace(super().splits, repeats=self.repeats)

    def check(self, setting: Setting) -> None:
        super().check(setting)
        n, units = setting.units, setting.unit_name
        if (tests := self.splits.size(n)) >= n // 2:
            message = (
                f"takes {tests} {units} to test, which leaves none of a half's {n // 2} to train"
            )
            raise InputError(message, ("test_fraction",))
        self.require_few_fits(self.repeats * (2 * self.halvings + 1), "halvings")

    def bounds(self, trained: Trained) -> Ends:
        sample, tests = trained.sample, self.splits.size(trained.dealt.subject_count)
        halving = keeping_subjects(Folds(2, self.halvings, self.stratify), trained.dealt)
        halves = np.empty((len(sample), 2 * self.halvings))
        at_once = max(1, BATCH_BYTES // max(sample.features[0].nbytes, 4 * sample.n * self.repeats))
        for trials, sets in halving.parts(sample, at_once):
            training = halving.training_sets(sample[trials], sets)
            found = np.empty(training.shape)
            for places, half in training.as_samples():
                in_half = replace(trained, sample=half, needs=frozenset(), fitted=None)
                splits = replace(self.splits, test_fraction=tests / in_half.dealt.subject_count)
                found.flat[places] = in_half.held_out(splits, self.target)
            halves[trials, sets.start : sets.stop] = found
        whole = trained.held_out(self.splits, self.target)
        return formulas.conservative_z(whole, halves.reshape(len(sample), -1, 2), self.level)
