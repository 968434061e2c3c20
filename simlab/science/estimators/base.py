"""What an error estimator must provide."""

from abc import abstractmethod
from typing import ClassVar, Self

from simlab.errors import InputError
from simlab.science.core.fields import Probability
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Method, Rule
from simlab.science.rules.histogram import Histogram


class Estimator(Method):
    """Estimates a classifier's error from its own training sample."""

    role: ClassVar[str] = "estimator"

    @abstractmethod
    def estimate(self, trained: Trained) -> Floats:
        """(trials,)"""

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        """Raise `InputError` if this cannot serve the rule, or warn if it would mislead."""

    @classmethod
    def default_for(cls, setting: Setting) -> Self:
        """The form that `estimators: all` uses."""
        return cls()


class CountingEstimator(Estimator):
    """An estimator that counts mistakes on sample points."""

    c: Probability | None = None
    """Weights the two class error rates, where the class sizes do not reflect P(class 0)."""

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 1)


class ResamplingEstimator(CountingEstimator):
    """A counting estimator that splits the sample at random."""

    stratify: bool = False
    """Keep the class shares in every split."""

    def check(self, setting: Setting) -> None:
        self.require_points(setting, 2)

    def require_closed_form(self, rule: Rule, key: str) -> None:
        if getattr(self, key) == "all" and type(rule) is not Histogram:
            message = f"`all` has a closed form only for `histogram`, not for `{rule.label}`"
            raise InputError(message, (key,))
