"""A discrete rule on a few of many features."""

from dataclasses import replace
from typing import ClassVar

from simlab.errors import within
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import AnyRule
from simlab.science.priors.base import AnyPrior, belief_in
from simlab.science.rules.features import FeatureRule
from simlab.science.rules.histogram import Histogram
from simlab.science.steps.base import Step
from simlab.science.steps.features import Cuts, Discretize


class Binned(FeatureRule):
    """A discrete rule on continuous features, which are cut into levels after any selection.

    Each combination of the features' levels is a bin.

    Examples
    --------
    >>> from simlab.kinds import Binned, Ttest
    >>> rules = [Binned(select=Ttest(features=3), cuts=[-1, 1])]
    """

    kind: ClassVar[str] = "binned"

    base: AnyRule = Histogram()
    """The rule that is trained on the bins."""
    prior: AnyPrior | None = None
    """The prior on the bins' probabilities. The default is a flat Dirichlet prior."""
    cuts: Cuts = (0.0,)
    """The values at which each feature is cut, in rising order. A value that equals a cut belongs
    to the lower level.
    """

    def short_forms(self, setting: Setting) -> dict[str, Step]:
        return super().short_forms(setting) | {"cuts": Discretize(cuts=self.cuts)}

    def discrete_setting(self, setting: Setting) -> Setting:
        """What the base rule knows."""
        for step in self.short_forms(setting).values():
            setting = step.after(setting)
        return replace(setting, prior=self.prior)

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        super().check(setting)
        Discretize(cuts=self.cuts).check(setting.selecting(self.features_seen(setting)))
        belief_in(self.discrete_setting(setting), self.prior)
        with within("base"):
            self.base.check_in(self.discrete_setting(setting))

    def fit_features(self, training: TrainingSets, setting: Setting) -> Classifiers:
        return self.base.fit(training, replace(setting, prior=self.prior))

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        given = self.base.declared_responses(self.discrete_setting(setting))
        return super().declared_responses(setting) and given

    def working_bytes(self, setting: Setting) -> int:
        own = self.base.working_bytes(self.discrete_setting(setting))
        return super().working_bytes(setting) + own
