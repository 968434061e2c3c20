"""What a model and a prior must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainSerializer

from simlab.science.arrays import Floats
from simlab.science.classifiers import Classifiers, weighted_error
from simlab.science.fields import Beta, ClassProbability
from simlab.science.kinds import Kind
from simlab.science.randomness.streams import Streams
from simlab.science.samples import Sample, TrainingSets
from simlab.science.setting import ClassPrior, Sampling, Space

if TYPE_CHECKING:
    from simlab.science.discrete.samples import BinDecision


class Distributions(ABC):
    """The true feature-label distribution of each trial of a batch."""

    c: Floats
    """P(class 0): (trials,), or (1,) where all trials share it."""

    @abstractmethod
    def class_errors(self, classifiers: Classifiers) -> Floats:
        """(2, trials): the error on each class, of one classifier a trial."""

    def optimal_error(self) -> Floats:
        """The Bayes error: (trials,) or (1,). Needed only if the model says that it has one."""
        raise NotImplementedError

    def error(self, class_errors: Floats) -> Floats:
        return weighted_error(self.c, class_errors)

    def describe(self) -> dict[str, Any]:
        """The first trial's distribution, for `replay`."""
        return {"c": self.c[0]}


class Model(Kind):
    """Where distributions and their samples come from."""

    role: ClassVar[str] = "model"

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @property
    @abstractmethod
    def class_probability(self) -> float | Beta:
        """P(class 0), or its prior."""

    @abstractmethod
    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        """Each trial's distribution, and a sample from it that carries `sample_streams`.

        Trials that share a distribution have equal `distribution_streams`.
        """

    def check(self, sampling: Sampling) -> None:
        """Raise `InputError` if this cannot be sampled so."""

    @property
    def has_optimal_error(self) -> bool:
        """Whether the Bayes error can be computed at all."""
        return False

    @property
    def optimal_error_is_exact(self) -> bool:
        """Whether it has a closed form, and is therefore always stored."""
        return self.has_optimal_error

    def approximations(self, at_most_quadratic: bool) -> list[str]:
        """Notes for the result: how such classifiers' true errors are found, if not exactly."""
        return []

    def default_prior(self, sampling: Sampling) -> "Prior":
        """A non-informative prior. Where class sizes cannot teach c, it is known."""
        c = self.class_probability if sampling.stratified else Beta(beta=(1, 1))
        return Prior.parse(
            {"kind": "dirichlet" if self.space.discrete else "normal_wishart", "c": c}
        )


class Prior(Model):
    """A distribution over distributions: a model to draw from, and a belief to update."""

    c: ClassProbability = 0.5
    """P(class 0): a number, or {beta: [a, b]}."""

    @property
    def class_probability(self) -> float | Beta:
        return self.c

    def default_prior(self, sampling: Sampling) -> "Prior":
        return self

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

    def bin_decision(self) -> "BinDecision | None":
        """The same classifier as a function of one bin's counts, on a discrete space."""
        return None

    @abstractmethod
    def class_error_means(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """(2, trials): the posterior mean of each class's error."""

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

    def draw_errors(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        """(trials, count) draws of the true error from its posterior, for credible intervals."""
        c: Floats | float
        if isinstance(self.class_prior.c, Beta):
            odds = self.class_prior.odds(*sample.class_sizes)
            c = draw_beta(sample.streams.child("posterior c"), *odds, count)
        else:
            c = self.class_prior.c
        error0, error1 = self.draw_class_errors(sample, classifiers, count)
        return c * error0 + (1 - c) * error1


def draw_beta(streams: Streams, a: Floats, b: Floats, count: int) -> Floats:
    """(members, count) variates. One of a and b may be 0, or both small enough to underflow."""
    shapes = np.repeat(np.stack([a, b], axis=1)[..., None], count, axis=2)
    with np.errstate(divide="ignore"):
        shrink = np.log(streams.child("uniform").uniform(2, count)) / shapes
    logs = np.log(streams.gamma(shapes + 1)) + shrink
    return (1 + np.tanh((logs[:, 0] - logs[:, 1]) / 2)) / 2
