"""The baseline that ignores the features."""

from typing import ClassVar

import numpy as np

from simlab.science.classifiers.linear import ConstantClassifiers
from simlab.science.core.bins import BinCounts, BinDecision, BinMasses
from simlab.science.core.classifiers import Classifiers, Constant, Form
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import likeliest
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Ints


class Majority(Rule):
    """Always the class that most training points have.

    It ignores the features, so it is a baseline for other rules.

    Examples
    --------
    >>> from simlab.kinds import Majority
    >>> rules = ["lda", Majority()]
    """

    kind: ClassVar[str] = "majority"
    promised_form: ClassVar[type[Form]] = Constant

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        if not setting.space.discrete:
            return None
        return lambda counts: np.tile(likeliest(counts.sizes), (len(counts.u), 1))

    def bin_masses(self, setting: Setting) -> BinMasses:
        return _class_sizes_in_every_bin

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if setting.space.discrete:
            return super().fit(training, setting)
        return ConstantClassifiers(training.class_sizes)

    def takes_gaps_in(self, setting: Setting) -> bool:
        return True

    def working_bytes(self, setting: Setting) -> int:
        return super().working_bytes(setting) if setting.space.discrete else 4 * setting.sampling.n


def _class_sizes_in_every_bin(counts: BinCounts) -> Ints:
    return np.stack(counts.sizes)[:, None].repeat(len(counts.u), axis=1)
