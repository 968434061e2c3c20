"""What a test must provide."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from simlab.science.core.faults import checked_values
from simlab.science.core.setting import Setting
from simlab.science.estimators.judges import Inference
from simlab.science.estimators.trained import Trained
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats

RuleLabel = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Test(Inference):
    """The base class of tests, which give each rule a p-value in each trial.

    Define `p_values`, which handles many trials at once. `SimpleTest` is easier to write.

    Examples
    --------
    >>> from scipy.stats import binom
    >>> from simlab.extending import Test, check_test
    >>> class ApparentBinomial(Test):
    ...     def p_values(self, trained, rules):
    ...         predicted = trained.classifiers.predict(trained.sample.features)[:, :, 0]
    ...         wrong = (predicted != trained.sample.labels).sum(axis=1)
    ...         return binom.cdf(wrong, trained.sample.n, 0.5)
    >>> check_test(ApparentBinomial())
    """

    __public__ = ("p_values", "check")
    __test__ = False  # or pytest would collect it from a user's tests

    role: ClassVar[str] = "test"

    against: RuleLabel | None = None
    """The label of the rule that every other rule is compared with."""

    @abstractmethod
    def p_values(self, trained: Trained, rules: Mapping[str, Trained]) -> Floats:
        """Find each trial's p-value for one rule.

        Parameters
        ----------
        trained : Trained
            The rule on a batch of trials, as in `Estimator.estimate`.
        rules : mapping of str to Trained
            Every rule of the study on the same samples, by its label.

        Returns
        -------
        ndarray of shape (trials,)
            The p-values, with NaN for a trial that has none.
        """

    def p_values_of(self, label: str, rules: Mapping[str, Trained]) -> Floats:
        """The way to ask for them."""
        views = {key: self.view_of(each) for key, each in rules.items()}
        trained = views[label]
        found = checked_values(self.p_values(trained, views), (len(trained.sample),), self)
        if (outside := found[(found < 0) | (found > 1)]).size:
            raise ValueError(f"a p-value of `{self.kind}` must be from 0 to 1, not {outside[0]}")
        return found

    def check_rule(self, rule: Rule, setting: Setting) -> None:
        """Raise `InputError` if this cannot serve the rule."""

    def objection_to(self, rule: Rule) -> str | None:
        """Why it has no meaning for the rule, if it has none."""
        return None
