"""The credible interval."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.setting import Setting
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends
from simlab.science.methods import response_bytes
from simlab.science.priors.base import AnyPrior, belief_in


class BayesInterval(Interval):
    """The credible interval, which leaves equal tails of the true value's posterior outside.

    It covers at its level if the population really comes from the prior.

    Examples
    --------
    >>> from simlab.kinds import BayesInterval
    >>> intervals = [BayesInterval(level=0.9)]
    """

    kind: ClassVar[str] = "bayes"

    prior: AnyPrior | None = None
    """The prior that it assumes. By default, it uses the study's."""
    draws: Annotated[int, Field(ge=10, le=10**6)] = 1000
    """The number of draws from the posterior in each trial."""

    def check(self, setting: Setting) -> None:
        belief_in(setting, self.prior)
        self.refuse_subjects(setting, "its posterior takes all points to be independent")
        if (needs := self.target.needs) != "labels":
            message = f"`bayes` needs a measure of labels, but `{self.target.label}` reads {needs}"
            raise InputError(message, ("measure",))
        if self.draws + 1 < (least := round(2 / (1 - self.level))):
            raise InputError(f"must be {least - 1:,} or more at this `level`", ("draws",))

    def working_bytes(self, setting: Setting) -> int:
        return response_bytes(
            setting,
            self.draws
            * max(4 * setting.space.size * setting.space.discrete, 4 * setting.classes**2),
        )

    def takes_gaps_in(self, setting: Setting) -> bool:
        return False

    def bounds(self, trained: Trained) -> Ends:
        belief = belief_in(trained.setting, self.prior)
        values = self.target.of(belief.draw_laws(trained.sample, trained.classifiers, self.draws))
        # With these places, a further draw falls in each tail with just the chance that is asked.
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        low, high = np.quantile(values.reshape(-1, self.draws), tails, axis=1, method="weibull")
        return low, high
