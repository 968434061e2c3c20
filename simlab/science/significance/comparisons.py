"""Two-sided tests of whether two rules differ, on the same splits of one sample."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Folds, RandomSplits, Splits
from simlab.science.estimators.holdout import TestFraction, check_test_size
from simlab.science.estimators.trained import Trained
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import AnyMeasure
from simlab.science.methods import Rule, response_bytes
from simlab.science.numerics.arrays import Floats
from simlab.science.significance import formulas
from simlab.science.significance.base import RuleLabel, Test


class Comparison(Test):
    against: RuleLabel
    """The label of the rule that every other rule is compared with."""
    stratify: bool = False
    """Whether every split keeps the sample's class shares."""

    @property
    @abstractmethod
    def splits(self) -> Splits: ...

    @abstractmethod
    def compare(self, own: Responses, other: Responses, sample: Sample) -> Floats:
        """The p-values, from the two rules' responses at the held-out points."""

    def p_values(self, trained: Trained, rules: Mapping[str, Trained]) -> Floats:
        own, other = self.held_out(trained), self.held_out(rules[self.against])
        return self.compare(own, other, trained.dealt)

    def held_out(self, trained: Trained) -> Responses:
        return trained.refits(self.splits).held_out(self.target.needs)

    def differences(self, own: Responses, other: Responses) -> Floats:
        """(trials, splits)"""
        return self.target.by_group(own) - self.target.by_group(other)

    def objection_to(self, rule: Rule) -> str | None:
        is_changed = rule.split_off_steps()[0]
        return f"`{rule.label}` changes the sample before any split" if is_changed else None

    def working_bytes(self, setting: Setting) -> int:
        return 2 * response_bytes(setting, (n := setting.sampling.n) * self.splits.count(n))


class SplittingComparison(Comparison):
    test_fraction: TestFraction = 1 / 3
    """The share of the points that a split holds out, rounded to a whole number of points."""

    @property
    def splits(self) -> RandomSplits:
        return RandomSplits(self.test_fraction, self.stratify, getattr(self, "repeats", 1))

    def check(self, setting: Setting) -> None:
        check_test_size(self.splits, setting)


class Mcnemar(SplittingComparison):
    """McNemar's exact test, on the points of one test set that only one of two rules gets right.

    With subjects, it counts those on which one rule makes more mistakes.

    Examples
    --------
    >>> from simlab.kinds import Mcnemar
    >>> tests = [Mcnemar(against="lda", test_fraction=0.5)]
    """

    kind: ClassVar[str] = "mcnemar"

    def check(self, setting: Setting) -> None:
        if self.measure:
            raise InputError("`mcnemar` counts mistakes, so it is for the error", ("measure",))
        super().check(setting)

    def compare(self, own: Responses, other: Responses, sample: Sample) -> Floats:
        more = 1.0 * (own.values != own.labels) - (other.values != other.labels)
        return formulas.sign_test(sample.subject_totals(more * own.weights)[..., 0])


class Delong(SplittingComparison):
    """DeLong's test of two AUCs on one test set. With subjects, its variance is Obuchowski's.

    Examples
    --------
    >>> from simlab.kinds import Delong
    >>> tests = [Delong(against="logistic")]
    """

    kind: ClassVar[str] = "delong"

    measure: AnyMeasure | None = Auc()
    """The AUC, which the study then stores."""
    stratify: bool = True
    """Whether the split keeps the sample's class shares."""

    def check(self, setting: Setting) -> None:
        self.require_two_classes(setting)
        if type(self.measure) is not Auc:
            raise InputError("`delong` is for the AUC", ("measure",))
        super().check(setting)

    def compare(self, own: Responses, other: Responses, sample: Sample) -> Floats:
        return formulas.delong(own, other, sample)


class ResampledT(SplittingComparison):
    """The paired t test over many random splits. They overlap, so it rejects far too often.

    Examples
    --------
    >>> from simlab.kinds import ResampledT
    >>> tests = [ResampledT(against="lda")]
    """

    kind: ClassVar[str] = "resampled_t"

    repeats: Annotated[int, Field(ge=2, le=limits.RESAMPLES)] = 30
    """The number of random splits."""

    def overlap(self, sample: Sample) -> float:
        """What is added to 1/`repeats` in the variance of the mean difference."""
        return 0

    def compare(self, own: Responses, other: Responses, sample: Sample) -> Floats:
        return formulas.resampled_t(self.differences(own, other), self.overlap(sample))


class CorrectedTTest(ResampledT):
    """Nadeau and Bengio's t test over many random splits, which allows for their overlap.

    Examples
    --------
    >>> from simlab.kinds import CorrectedTTest
    >>> tests = [CorrectedTTest(against="lda", measure="auc", stratify=True)]
    """

    kind: ClassVar[str] = "corrected_t"

    def overlap(self, sample: Sample) -> float:
        tested = self.splits.size(sample.subject_count)
        return tested / (sample.subject_count - tested)


class FiveByTwo(Comparison):
    """A test on five repeats of two-fold cross-validation.

    Examples
    --------
    >>> from simlab.kinds import FiveByTwo
    >>> tests = [FiveByTwo(against="lda", statistic="f")]
    """

    kind: ClassVar[str] = "five_by_two"

    statistic: Literal["t", "f"] = "t"
    """Dietterich's t, from the first difference, or Alpaydin's F, from all ten."""

    @property
    def splits(self) -> Folds:
        return Folds(2, 5, self.stratify, pool=False)

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 2)

    def compare(self, own: Responses, other: Responses, sample: Sample) -> Floats:
        test = formulas.dietterich_t if self.statistic == "t" else formulas.alpaydin_f
        return test(self.differences(own, other).reshape(-1, 5, 2))
