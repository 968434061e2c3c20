"""The Bayesian minimum-mean-square-error estimator (Dougherty and Dalton, eq. 5)."""

import warnings
from typing import ClassVar

from simlab.science.estimators.base import Estimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.base import AnyPrior
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule, checked_belief
from simlab.science.rules.selection import Selector


class Bayes(Estimator):
    """The Bayesian MMSE estimate: the posterior mean of the true error."""

    kind: ClassVar[str] = "bayes"

    prior: AnyPrior | None = None
    """A prior of its own, in place of the study's."""

    def check(self, setting: Setting) -> None:
        checked_belief(setting, self.prior)

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        kept = [part.features for part in rule.with_parts() if isinstance(part, Selector)]
        discards = any(features < setting.space.size for features in kept)
        if discards and not setting.belief(self.prior).allows_for_selection:
            warnings.warn(
                f"`{self.label}` will be optimistic for `{rule.label}`: a non-informative prior "
                "does not allow for feature selection; give the `prior` a `nu` above 0, or rely "
                "on `loo` or `cv`",
                stacklevel=1,
            )

    def estimate(self, trained: Trained) -> Floats:
        belief = trained.setting.belief(self.prior)
        return belief.expected_error(trained.sample, trained.classifiers)
