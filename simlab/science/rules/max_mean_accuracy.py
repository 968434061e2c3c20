"""The rule of Hughes (1968)."""

from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.core.bins import BinDecision, BinMasses
from simlab.science.core.fields import Beta, Probability
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.priors.base import ClassPrior
from simlab.science.priors.dirichlet_belief import DirichletBelief


class MaxMeanAccuracy(Rule):
    """Hughes' rule, which is best on average if all distributions on the bins are equally likely.

    It equals `obc` with flat Dirichlet priors and a known probability of class 0.

    Examples
    --------
    >>> from simlab.kinds import MaxMeanAccuracy
    >>> rules = [MaxMeanAccuracy(c=0.3)]
    """

    kind: ClassVar[str] = "max_mean_accuracy"

    c: Probability | None = None
    """The probability of class 0 that it assumes. By default, it is the model's."""

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=True)
        self.require_two_classes(setting)
        if self.c is None and isinstance(setting.c, Beta):
            raise InputError(
                "`max_mean_accuracy` needs a known c, but the model's is random; "
                "give the rule a `c`, or use `obc`"
            )

    def bin_decision(self, setting: Setting) -> BinDecision:
        return self._belief(setting).decide

    def bin_masses(self, setting: Setting) -> BinMasses:
        return self._belief(setting).weigh

    def _belief(self, setting: Setting) -> DirichletBelief:
        known = ClassPrior(setting.c if self.c is None else self.c, learns=False)
        return DirichletBelief(known, np.ones((2, setting.space.size)))
