"""What one sample says of its classifier's true error: a mean, a spread and an interval."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Folds
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.recommended import effective_points
from simlab.science.measures.base import ERROR_RATE
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.base import Belief
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief

# Cross-validation's tests share their training points, so this many count as one independent test.
# It is a cautious figure, which a released result of `assess` depends on.
POINTS_PER_TEST = 3

_CLOSED_FORM_DRAWS = 200_000
_TESTED_DRAWS = 1_000
_TEST_VALUES = 1_000_000


class ErrorLaw(ABC):
    """A distribution of the true error, for each trial of a batch."""

    @property
    @abstractmethod
    def mean(self) -> Floats: ...

    @property
    @abstractmethod
    def deviation(self) -> Floats: ...

    @abstractmethod
    def quantiles(self, probabilities: Floats) -> Floats:
        """(probabilities, trials)"""

    def interval(self, level: float) -> Floats:
        """(2, trials): the limits that leave equal tails."""
        return self.quantiles(np.array([1 - level, 1 + level]) / 2)

    def rms(self, estimate: Floats | float) -> Floats:
        """The RMS of any estimate, given the sample."""
        return np.hypot(self.deviation, self.mean - estimate)


@dataclass(frozen=True)
class PosteriorError(ErrorLaw):
    """Right if the prior is."""

    belief: Belief
    sample: Sample
    classifiers: Classifiers
    draws: int | None = None
    """For quantiles; by default, many where a draw is cheap."""

    @cached_property
    def mean(self) -> Floats:
        return self._precise.expected_error(self.sample, self.classifiers)

    @cached_property
    def deviation(self) -> Floats:
        return self._precise.conditional_rms(self.sample, self.classifiers)

    def quantiles(self, probabilities: Floats) -> Floats:
        count = self.draws or (_TESTED_DRAWS if self._is_tested else _CLOSED_FORM_DRAWS)
        errors = self.belief.draw_errors(self.sample, self.classifiers, count).T
        if self._is_tested:
            # Each draw is tested on finitely many points, which spreads the draws too far.
            shrink = self.deviation / np.maximum(errors.std(axis=0), 1e-300)
            errors = self.mean + (errors - errors.mean(axis=0)) * np.minimum(shrink, 1)
        return np.quantile(errors, probabilities, axis=0).clip(0, 1)

    @property
    def _is_tested(self) -> bool:
        """Whether errors have no closed form, and come from random points."""
        return not self.belief.is_exact_for(self.classifiers)

    @cached_property
    def _precise(self) -> Belief:
        """A lone sample can afford more test points than a simulation's trial."""
        if not isinstance(self.belief, NormalWishartBelief):
            return self.belief
        affordable = _TEST_VALUES // (len(self.sample) * max(4, self.sample.features.shape[-1]))
        return replace(self.belief, test_points=max(self.belief.test_points, affordable))


@dataclass(frozen=True)
class CrossValidatedError(ErrorLaw):
    """The beta law that independent tests would give, from Jeffreys' prior on the error.

    It assumes nothing of the features, and allows for all that the rule does with them.
    """

    rate: Floats
    tests: Floats

    @classmethod
    def of(cls, trained: Trained, splits: Folds, c: Floats | None = None) -> "CrossValidatedError":
        """`c` weights the class error rates, where the class sizes do not reflect it."""
        sample = trained.sample
        labels = sample.labels.view(np.uint8)[..., None]
        tests = Responses(labels, labels, np.ones(labels.shape), sample.classes)
        points = effective_points(tests.weighted(c), sample)
        return cls(trained.held_out(splits, ERROR_RATE, c), points / POINTS_PER_TEST)

    @property
    def mean(self) -> Floats:
        return (self.rate * self.tests + 0.5) / (self.tests + 1)

    @property
    def deviation(self) -> Floats:
        return np.sqrt(self.mean * (1 - self.mean) / (self.tests + 2))

    def quantiles(self, probabilities: Floats) -> Floats:
        from scipy.special import betaincinv

        total = self.tests + 1
        return betaincinv(self.mean * total, (1 - self.mean) * total, probabilities[:, None])
