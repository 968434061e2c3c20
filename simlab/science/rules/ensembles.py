"""Majority votes of a base rule over perturbed samples."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np

from simlab.errors import within
from simlab.science.classifiers.votes import vote
from simlab.science.core.bins import BinCounts, BinDecision, BinMasses
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import ResampleCount
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import AnyRule, Rule
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.rules.histogram import Histogram
from simlab.science.steps.pipeline import chain


class Ensemble(Rule):
    base: AnyRule = Histogram()
    """The rule that trains each of the voting classifiers."""

    @abstractmethod
    def perturb(self, training: TrainingSets) -> Iterator[tuple[TrainingSets, Ints]]:
        """Each member's training sets, and its votes."""

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 1)
        with within("base"):
            self.base.check_in(setting)

    def takes_gaps_in(self, setting: Setting) -> bool:
        return True  # if its base does

    def split_off_steps(self) -> tuple[tuple[Any, ...], Rule]:
        steps, base = self.base.split_off_steps()
        return steps, self.model_copy(update={"base": base}) if steps else self

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        steps, rest = self.split_off_steps()
        if steps:  # the members share the sample that is changed once
            return chain(steps, rest).fit(training, setting)
        ballots = ((self.base.fit(sets, setting), votes) for sets, votes in self.perturb(training))
        return vote(ballots, setting.classes)

    def working_bytes(self, setting: Setting) -> int:
        return self.base.working_bytes(setting)


class Jackknife(Ensemble):
    """The majority vote of a base rule over the samples that leave out one point or subject.

    Examples
    --------
    >>> from simlab.kinds import Jackknife
    >>> rules = [Jackknife(base="histogram")]
    """

    kind: ClassVar[str] = "jackknife"

    def perturb(self, training: TrainingSets) -> Iterator[tuple[TrainingSets, Ints]]:
        return training.jackknifed()

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        return (decide := self._by_counts(setting)) and partial(_jackknife_vote, decide)

    def bin_masses(self, setting: Setting) -> BinMasses | None:
        return (decide := self._by_counts(setting)) and partial(_jackknife_votes, decide)

    def _by_counts(self, setting: Setting) -> BinDecision | None:
        is_simple = setting.classes == 2 and not setting.subjects
        return self.base.fitted_decision(setting) if is_simple else None

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if self.bin_decision(setting):
            return Rule.fit(self, training, setting)
        return super().fit(training, setting)


def _jackknife_vote(decide: BinDecision, counts: BinCounts) -> Bools:
    for_class0, for_class1 = _jackknife_votes(decide, counts)
    return for_class1 > for_class0


def _jackknife_votes(decide: BinDecision, counts: BinCounts) -> Ints:
    """To one bin, the point left out is of one of four sorts: either class, here or elsewhere."""
    votes1 = (
        counts.u * decide(counts.less_one(0))
        + counts.v * decide(counts.less_one(1))
        + (counts.n0 - counts.u) * decide(counts.less_one(0, from_this_bin=False))
        + (counts.n1 - counts.v) * decide(counts.less_one(1, from_this_bin=False))
    )
    return np.stack([counts.n0 + counts.n1 - votes1, votes1])


class Bagging(Ensemble):
    """The majority vote of a base rule over bootstrap samples.

    Examples
    --------
    >>> from simlab.kinds import Bagging, Tree
    >>> rules = [Bagging(base=Tree(max_depth=3), members=101)]
    """

    kind: ClassVar[str] = "bagging"

    members: ResampleCount = 51
    """The number of bootstrap samples, each of which trains one voting classifier."""
    stratify: bool = False
    """Whether every bootstrap sample keeps the class sizes."""

    def perturb(self, training: TrainingSets) -> Iterator[tuple[TrainingSets, Ints]]:
        one_vote = np.ones(training.shape, np.int32)
        for member in range(self.members):
            yield training.bootstrapped(f"member {member}", self.stratify), one_vote
