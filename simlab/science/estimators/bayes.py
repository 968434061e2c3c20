"""The Bayesian minimum-mean-square-error estimator (Dougherty and Dalton, eq. 5)."""

from typing import ClassVar

from simlab.science.arrays import Floats
from simlab.science.estimators.base import Estimator
from simlab.science.models.base import AnyPrior
from simlab.science.rules.base import checked_belief
from simlab.science.setting import Setting
from simlab.science.trained import Trained


class Bayes(Estimator):
    """The Bayesian MMSE estimate: the posterior mean of the true error."""

    kind: ClassVar[str] = "bayes"

    prior: AnyPrior | None = None
    """A prior of its own, in place of the study's."""

    def check(self, setting: Setting) -> None:
        checked_belief(setting, self.prior)

    def estimate(self, trained: Trained) -> Floats:
        belief = trained.setting.belief(self.prior)
        return belief.expected_error(trained.sample, trained.classifiers)
