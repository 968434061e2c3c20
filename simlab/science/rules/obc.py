"""The optimal Bayesian classifier (Dougherty and Dalton, eq. 11)."""

from typing import ClassVar

from simlab.science.classifiers import Classifiers
from simlab.science.discrete.samples import BinDecision
from simlab.science.models.base import AnyPrior
from simlab.science.rules.base import Rule, checked_belief
from simlab.science.samples import TrainingSets
from simlab.science.setting import Setting


class Obc(Rule):
    """The optimal Bayesian classifier: the least expected error under the posterior."""

    kind: ClassVar[str] = "obc"

    prior: AnyPrior | None = None
    """A prior of its own, in place of the study's."""

    def check(self, setting: Setting) -> None:
        checked_belief(setting, self.prior)

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        return setting.belief(self.prior).bin_decision()

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        return setting.belief(self.prior).optimal_classifiers(training)
