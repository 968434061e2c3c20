"""Tests of whether a rule does better than chance."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import model_validator

from simlab.errors import InputError, within
from simlab.science.core.fields import ResampleCount
from simlab.science.core.relabelling import Relabelled, in_random_order, relabellings
from simlab.science.core.sampling import Labels
from simlab.science.core.setting import Setting
from simlab.science.core.splits import RandomSplits, Splits, keeping_subjects
from simlab.science.estimators.base import AnyEstimator, CountingEstimator
from simlab.science.estimators.cross_validation import Cv, Loo
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats
from simlab.science.significance.base import Test

_AT_ONCE = 128  # relabellings
_ROUNDING = 1e-9  # of an estimate, which must not break a tie


class ChanceTest(Test):
    by: AnyEstimator = Cv()
    """The estimator that judges the rule."""

    @model_validator(mode="after")
    def _check_that_it_is_alone(self) -> "ChanceTest":
        if self.against is not None:
            raise InputError(f"`{self.kind}` tests a rule against chance alone", ("against",))
        return self

    def check(self, setting: Setting) -> None:
        with within("by"):
            self.by.check_in(setting)
            if self.measure and not self.by.serves(self.measure):
                raise InputError(f"`{self.by.label}` cannot estimate `{self.measure.label}`")

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        with within("by"):
            self.by.check_rule(rule, setting)

    def objection_to(self, rule: Rule) -> str | None:
        is_judged = self.by.applies(rule, self.target)
        return None if is_judged else f"`{self.by.label}` cannot judge `{rule.label}`"

    def working_bytes(self, setting: Setting) -> int:
        return self.by.working_bytes(setting)


class Permutation(ChanceTest):
    """How often the rule does as well once the labels are shuffled.

    The whole rule is fitted anew to each relabelling. A subject of one class keeps one label, and
    the labels of a subject of several classes are shuffled within it.

    Examples
    --------
    >>> from simlab.kinds import Permutation
    >>> tests = [Permutation(permutations=199, measure="auc")]
    """

    kind: ClassVar[str] = "permutation"

    permutations: ResampleCount = 99
    """The number of relabellings. The least p-value is 1/(1 + `permutations`)."""

    def check(self, setting: Setting) -> None:
        if self.target.better is None:
            message = f"neither higher nor lower is better in `{self.target.label}`"
            raise InputError(message, ("measure",))
        super().check(setting)

    def working_bytes(self, setting: Setting) -> int:
        return super().working_bytes(setting) + 4 * setting.sampling.n * _AT_ONCE

    def p_values(self, trained: Trained, rules: Mapping[str, Trained]) -> Floats:
        trained = replace(trained, sample=in_random_order(trained.sample), fitted=None)
        sign, numbers = 1 if self.target.better == "lower" else -1, range(self.permutations)
        observed = sign * self.by.estimate_of(trained, self.target)
        beaten = np.zeros(len(observed))
        for first in numbers[::_AT_ONCE]:
            labels = relabellings(trained.dealt, numbers[first : first + _AT_ONCE])
            beaten += (sign * self._estimates(trained, labels) > observed + _ROUNDING).sum(axis=0)
        p_values = (1 + self.permutations - beaten) / (1 + self.permutations)
        return np.where(np.isnan(observed), np.nan, p_values)

    def _estimates(self, trained: Trained, labels: Labels) -> Floats:
        """(relabellings, trials), from (trials, relabellings, n) labels."""
        found = self._by_shortcut(trained, labels)
        for number in np.flatnonzero(np.isnan(found).any(axis=1)):
            trials = np.flatnonzero(np.isnan(found[number]))
            points = trained.sample if len(trials) == len(labels) else trained.sample[trials]
            relabelled = replace(trained, sample=Relabelled.of(points, labels[trials, number]))
            found[number, trials] = self.by.estimate_of(relabelled, self.target)
        return found

    def _by_shortcut(self, trained: Trained, labels: Labels) -> Floats:
        """NaN where the rule must be fitted."""
        by, rule, found = self.by, trained.rule, np.full((labels.shape[1], len(labels)), np.nan)
        if not isinstance(by, Cv | Loo) or not by.is_built_in() or getattr(by, "stratify", False):
            return found
        splits = keeping_subjects(by.splits, by.view_of(trained).dealt)
        is_counted = splits.counts_serve(trained.sample.n, self.target is ERROR_RATE)
        if not (isinstance(splits, Splits) and is_counted and self.target.needs == "labels"):
            return found
        if rule.fit_agrees_with("relabelled_mistakes") and (
            known := rule.relabelled_mistakes(splits, trained.sample, labels, trained.setting)
        ):
            mistakes, is_sure = known
            np.copyto(found.ravel(), self.target.of(mistakes.weighted(by.shares)), where=is_sure)
        return found


class Binomial(ChanceTest):
    """The chance of so few held-out mistakes, if each were an independent guess.

    A guess errs as often as naming the commonest class does. The mistakes of cross-validation
    are not independent, so this test rejects too often. With subjects, it counts those.

    Examples
    --------
    >>> from simlab.kinds import Binomial
    >>> tests = [Binomial(by="loo")]
    """

    kind: ClassVar[str] = "binomial"

    def check(self, setting: Setting) -> None:
        if self.measure:
            raise InputError("`binomial` counts mistakes, so it is for the error", ("measure",))
        if not isinstance(self.by, CountingEstimator):
            raise InputError(f"`{self.by.label}` does not count mistakes", ("by",))
        super().check(setting)

    def p_values(self, trained: Trained, rules: Mapping[str, Trained]) -> Floats:
        from scipy.special import betainc

        by, sample = self.by, self.by.view_of(trained).dealt
        assert isinstance(by, CountingEstimator)
        tested, splits = sample.subject_count, getattr(by, "splits", None)
        if isinstance(splits, RandomSplits):
            tested = min(tested, splits.repeats * splits.size(tested))
        wrong = tested * by.estimate_of(trained, ERROR_RATE).clip(0, 1)
        shares = sample.class_sizes / sample.n if by.shares is None else by.shares
        # The binomial law's distribution function, which also takes a fraction of a mistake.
        return np.where(wrong == tested, 1, betainc(tested - wrong, wrong + 1, shares.max(axis=0)))
