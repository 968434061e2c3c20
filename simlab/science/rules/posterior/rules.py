"""Rules that classify by the posterior (Dougherty and Dalton, eq. 11 and Fig. 4)."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.classifiers.likeliest import at_least_cost
from simlab.science.classifiers.wrappers import OnFeatures
from simlab.science.core.bins import BinDecision, BinMasses
from simlab.science.core.classifiers import Classifiers, Form, Quadratic
from simlab.science.core.fields import CostMatrix, check_costs
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Ints
from simlab.science.priors.base import AnyPrior
from simlab.science.priors.normal_wishart import densities
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief
from simlab.science.priors.normal_wishart.calibration import CalibratedBelief
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule, checked_belief
from simlab.science.rules.features import FeatureRule
from simlab.science.rules.posterior import state_constrained
from simlab.science.rules.posterior.linear_rule import best_linear_classifiers
from simlab.science.rules.ties import keeping_ties


class PosteriorRule(FeatureRule):
    """On bins these rules are one, since the effective densities are the posterior-mean state."""

    prior: AnyPrior | None = None
    """The prior that it assumes. By default, it uses the study's."""

    @abstractmethod
    def gaussian_classifiers(self, posterior: Posterior) -> Classifiers: ...

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if isinstance(checked_belief(setting, self.prior), CalibratedBelief) and self.standardize:
            message = "cannot be used with a `calibrated` prior, which learns the units itself"
            raise InputError(message, ("standardize",))

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        return setting.belief(self.prior).bin_decision()

    def bin_masses(self, setting: Setting) -> BinMasses | None:
        return setting.belief(self.prior).bin_masses()

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        belief = setting.belief(self.prior)
        if self.select is None or not isinstance(belief, CalibratedBelief):
            return super().fit(training, setting)
        # This prior needs the discarded features, which `fit_features` never sees.
        selected = self.select.selected(training)
        selected = np.repeat(selected, training.shape[1] // selected.shape[1], axis=1)
        posterior = belief.selected_posterior(training, selected)
        return OnFeatures(self.gaussian_classifiers(posterior), selected)

    def fit_features(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        belief = setting.belief(self.prior)
        if isinstance(belief, NormalWishartBelief):
            fitted = self.gaussian_classifiers(belief.posterior(training, selected))
            return keeping_ties(fitted, training.sample)
        return Rule.fit(self, training, setting)

    def bytes_per_fit(self, setting: Setting) -> int:
        if setting.space.discrete:
            return super().bytes_per_fit(setting)
        n, d = setting.sampling.n, self.features_seen(setting)
        calibrates = isinstance(setting.belief(self.prior), CalibratedBelief)
        return 4 * setting.classes * (d + 1) * (n + d) + 64 * setting.space.size * calibrates


class Obc(PosteriorRule):
    """The optimal Bayesian classifier: the least expected error under the posterior.

    Examples
    --------
    >>> from simlab.kinds import Dirichlet, Obc
    >>> rules = [Obc(), Obc(name="sparse", prior=Dirichlet(alpha=0.5))]
    """

    kind: ClassVar[str] = "obc"

    linear: bool = False
    """Whether to choose among linear classifiers only, whose errors have formulas."""
    costs: CostMatrix | None = None
    """Costs whose expectation it minimises in place of the error. `costs[y][i]` is the cost of
    predicting class i when the true class is y.
    """

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        return setting.belief(self.prior).bin_decision(self.costs)

    def check(self, setting: Setting) -> None:
        check_costs(self.costs, setting.classes, "costs")
        if self.linear:
            self.require_two_classes(setting, "linear")
        if self.linear and self.costs:
            raise InputError("cannot be used with `linear`", ("costs",))
        if self.linear and setting.space.discrete:
            raise InputError("needs continuous features, but the model's are discrete", ("linear",))
        super().check(setting)

    def gaussian_classifiers(self, posterior: Posterior) -> Classifiers:
        if self.linear:
            return best_linear_classifiers(posterior)
        return at_least_cost(densities.optimal_classifiers(posterior), self.costs)


class PlugIn(PosteriorRule):
    """The classifier that would be best if the parameters equalled their posterior means.

    On bins, it is the same as `obc`.

    Examples
    --------
    >>> from simlab.kinds import PlugIn
    >>> rules = ["obc", PlugIn()]
    """

    kind: ClassVar[str] = "plug_in"
    promised_form: ClassVar[type[Form]] = Quadratic

    def gaussian_classifiers(self, posterior: Posterior) -> Classifiers:
        return densities.plug_in_classifiers(posterior)


class Scobc(PosteriorRule):
    """The state-constrained optimal Bayesian classifier.

    Each possible population has its own best classifier. Among those classifiers only, this rule
    searches for the least expected error under the posterior. On bins, it is the same as `obc`.

    Examples
    --------
    >>> from simlab.kinds import Scobc
    >>> rules = ["obc", Scobc()]
    """

    kind: ClassVar[str] = "scobc"
    promised_form: ClassVar[type[Form]] = Quadratic

    def check(self, setting: Setting) -> None:
        self.require_two_classes(setting)
        super().check(setting)
        belief, seen = setting.belief(self.prior), self.features_seen(setting)
        searches = isinstance(belief, NormalWishartBelief) and len(belief.prior.covariances) > 1
        if searches and seen > state_constrained.MOST_FEATURES:
            raise InputError(
                f"`scobc` can search up to {state_constrained.MOST_FEATURES} features, not {seen}; "
                "give it `select`, or a prior with `shared: true`"
            )

    def gaussian_classifiers(self, posterior: Posterior) -> Classifiers:
        return state_constrained.best_state_classifiers(posterior)
