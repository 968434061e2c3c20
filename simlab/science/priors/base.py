"""What a prior must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from simlab.science.core.bins import BinDecision, BinMasses
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import Beta, ClassProbability
from simlab.science.core.mistakes import weighted_error
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.models.base import Model
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams


@dataclass(frozen=True)
class ClassPrior:
    """The belief about c. `learns` is false where class sizes say nothing about it."""

    c: float | Beta
    learns: bool

    @property
    def odds_terms(self) -> tuple[float, float, float]:
        """The weights of the two classes, and what each point adds to that of its own."""
        a, b = self.c.beta if isinstance(self.c, Beta) else (self.c, 1 - self.c)
        return float(a), float(b), float(self.learns and isinstance(self.c, Beta))

    def odds(self, n0: Ints, n1: Ints) -> tuple[Floats, Floats]:
        """Two weights in the ratio E[c] : E[1 − c], given the class sizes."""
        a, b, per_point = self.odds_terms
        if per_point:
            return n0 + a, n1 + b
        return np.full(np.shape(n0), a), np.full(np.shape(n1), b)

    def mean(self, n0: Ints, n1: Ints) -> Floats:
        a, b = self.odds(n0, n1)
        return a / (a + b)

    def variance(self, n0: Ints, n1: Ints) -> Floats:
        if not isinstance(self.c, Beta):
            return np.zeros(np.shape(n0))
        a, b = self.odds(n0, n1)
        return a * b / ((a + b) ** 2 * (a + b + 1))


class Prior(Model):
    """A distribution over distributions: a model to draw from, and a belief to update."""

    c: ClassProbability = 0.5
    """P(class 0): a number, or {beta: [a, b]}."""

    @property
    def class_probability(self) -> float | Beta:
        return self.c

    def draw_c(self, streams: Streams) -> Floats:
        if isinstance(self.c, Beta):
            return streams.child("c").dirichlet(np.array(self.c.beta))[0]
        return np.full(len(streams), self.c)

    @abstractmethod
    def belief(self, space: Space, class_prior: ClassPrior) -> "Belief":
        """This prior on `space`. Raises `InputError` if it does not fit."""


def dump_prior(prior: Prior) -> dict[str, Any]:
    # In the role of a belief, an omitted c is inherited and not the field's default.
    return prior.model_dump(mode="json", exclude={"c"} - prior.model_fields_set)


AnyPrior = Annotated[Prior, BeforeValidator(Prior.parse), PlainSerializer(dump_prior)]


@dataclass(frozen=True)
class Belief(ABC):
    """A prior with its hyperparameters laid out for one feature space."""

    class_prior: ClassPrior

    @abstractmethod
    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        """The optimal Bayesian classifier of each training set."""

    def bin_decision(self) -> BinDecision | None:
        """The same classifier as a function of one bin's counts, on a discrete space."""
        return None

    def bin_masses(self) -> BinMasses | None:
        """Its class probabilities likewise."""
        return None

    @abstractmethod
    def predictive(self, sample: Sample) -> Distributions:
        """The law of a new point given each sample: the effective densities, and the mean of c."""

    def class_error_means(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """(2, trials): the posterior mean of each class's error (Dougherty and Dalton, eq. 8)."""
        return self.predictive(sample).class_errors(classifiers)

    def is_exact_for(self, classifiers: Classifiers) -> bool:
        """Whether their errors have a closed form, and need no random points."""
        return True

    @abstractmethod
    def class_error_covariance(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """(3, trials): the posterior variance of each class's error, then their covariance."""

    def draw_class_errors(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        """(2, trials, count) draws from the posterior. Needed only for `draw_errors`."""
        raise NotImplementedError

    @property
    def allows_for_selection(self) -> bool:
        """Whether it knows that the best of many features look better than they are."""
        return True

    def expected_error(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """The Bayesian MMSE error estimate (Dougherty and Dalton, eq. 5)."""
        c = self.class_prior.mean(*sample.class_sizes)
        return weighted_error(c, self.class_error_means(sample, classifiers))

    def conditional_rms(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """The RMS of `expected_error` given the sample: the posterior spread of the true error."""
        c = self.class_prior.mean(*sample.class_sizes)
        error0, error1 = self.class_error_means(sample, classifiers)
        variance0, variance1, covariance = self.class_error_covariance(sample, classifiers)
        at_mean_c = c**2 * variance0 + (1 - c) ** 2 * variance1 + 2 * c * (1 - c) * covariance
        gap_squared = (error0 - error1) ** 2 + variance0 + variance1 - 2 * covariance
        variance = at_mean_c + self.class_prior.variance(*sample.class_sizes) * gap_squared
        return variance.clip(min=0) ** 0.5

    def draw_c(self, sample: Sample, count: int) -> Floats | float:
        """(trials, count) draws of P(class 0) from its posterior; or its value, if it is known."""
        if not isinstance(self.class_prior.c, Beta):
            return self.class_prior.c
        odds = self.class_prior.odds(*sample.class_sizes)
        return draw_beta(sample.streams.child("posterior c"), *odds, count)

    def draw_errors(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        """(trials, count) draws of the true error from its posterior, for credible intervals."""
        c = self.draw_c(sample, count)
        error0, error1 = self.draw_class_errors(sample, classifiers, count)
        return c * error0 + (1 - c) * error1


def draw_beta(streams: Streams, a: Floats, b: Floats, count: int) -> Floats:
    """(members, count) variates. One of a and b may be 0, or both small enough to underflow."""
    shapes = np.repeat(np.stack([a, b], axis=1)[..., None], count, axis=2)
    with np.errstate(divide="ignore"):
        shrink = np.log(streams.child("uniform").uniform(2, count)) / shapes
    logs = np.log(streams.gamma(shapes + 1)) + shrink
    return (1 + np.tanh((logs[:, 0] - logs[:, 1]) / 2)) / 2
