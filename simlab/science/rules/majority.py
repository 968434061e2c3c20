"""The baseline that ignores the features."""

from typing import ClassVar

import numpy as np

from simlab.science.classifiers import Classifiers
from simlab.science.continuous.classifiers import ConstantClassifiers
from simlab.science.discrete.samples import BinDecision
from simlab.science.rules.base import Rule
from simlab.science.samples import TrainingSets
from simlab.science.setting import Setting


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
