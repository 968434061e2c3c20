"""The baseline that ignores the features."""

from typing import ClassVar

import numpy as np

from simlab.science.classifiers.linear import ConstantClassifiers
from simlab.science.core.bins import BinDecision
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


class Majority(Rule):
    """Always the class that most training points have."""

    kind: ClassVar[str] = "majority"
    is_at_most_quadratic: ClassVar[bool] = True

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        if not setting.space.discrete:
            return None
        return lambda counts: np.tile(counts.n1 > counts.n0, (len(counts.u), 1))

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if setting.space.discrete:
            return super().fit(training, setting)
        n0, n1 = training.class_sizes
        return ConstantClassifiers(n1 > n0)

    def bytes_per_fit(self, setting: Setting) -> int:
        return super().bytes_per_fit(setting) if setting.space.discrete else 4 * setting.sampling.n
