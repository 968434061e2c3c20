"""Rules that have short forms for the commonest steps."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

from simlab.errors import within
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import AnyRule, Rule
from simlab.science.priors.base import AnyPrior, belief_in
from simlab.science.rules.histogram import Histogram
from simlab.science.steps.base import Step
from simlab.science.steps.features import Cuts, Discretize, Standardize
from simlab.science.steps.pipeline import chain
from simlab.science.steps.selection import AnySelector, Selector


class FeatureRule(Rule):
    """A rule with the keys `select` and `standardize`. Define `fit_features`."""

    select: AnySelector | None = None
    """Chooses the features to use, anew in every fit. An example is {kind: ttest, features: 10}."""
    standardize: bool = False
    """Whether to scale each feature to mean 0 and variance 1, anew in each training set."""

    @abstractmethod
    def fit_features(self, training: TrainingSets, setting: Setting) -> Classifiers:
        """`fit`, on what the `short_forms` hand on."""

    def short_forms(self, setting: Setting) -> dict[str, Step]:
        """The steps that come before `fit_features`, by the key that asks for each."""
        steps = {"select": self.select, "standardize": self.standardize and Standardize()}
        return {key: step for key, step in steps.items() if step}

    def with_short_form(self, step: Any) -> Rule | None:
        if self.select or not self.fit_agrees_with("with_short_form"):
            return None
        if isinstance(step, Selector) and step.is_built_in():
            return self.model_copy(update={"select": step})
        is_new = step == Standardize() and not self.standardize
        return self.model_copy(update={"standardize": True}) if is_new else None

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        steps = [*self.short_forms(setting).values()]
        return chain(steps, Bare.model_construct(rule=self)).fit(training, setting)

    def check(self, setting: Setting) -> None:
        for key, step in FeatureRule.short_forms(self, setting).items():
            with within(key):
                step.check(setting)
                step.check_rest(Bare.model_construct(rule=self), setting)

    def features_seen(self, setting: Setting) -> int:
        return self.select.features if self.select else setting.space.size

    def working_bytes(self, setting: Setting) -> int:
        """That of the short forms, to which a subclass adds its own."""
        total = 2 * setting.sampling.n
        for step in self.short_forms(setting).values():
            total, setting = total + step.working_bytes(setting), step.after(setting)
        return total


class Bare(Rule):
    """What follows a rule's short forms."""

    rule: FeatureRule

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        return self.rule.fit_features(training, setting)

    def check(self, setting: Setting) -> None:
        self.rule.model_copy(update={"select": None}).check(setting)

    def with_parts(self) -> Iterator[Kind]:
        return (part for part in self.rule.with_parts() if part is not self.rule.select)

    def working_bytes(self, setting: Setting) -> int:
        return self.rule.model_copy(update={"select": None}).working_bytes(setting)

    @property
    def label(self) -> str:
        return self.rule.label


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
