"""What a normal-inverse-Wishart prior says about classifiers, given a sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers, Constant, Form, Linear
from simlab.science.core.confusion import Confusion
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics import student
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Belief
from simlab.science.priors.normal_wishart.densities import optimal_classifiers
from simlab.science.priors.normal_wishart.draws import effective_points, state_points, stretches
from simlab.science.priors.normal_wishart.hyperparameters import Hyperparameters
from simlab.science.priors.normal_wishart.posterior import Posterior, Update


@dataclass(frozen=True)
class LinearErrors:
    """In closed form, for two classes.

    For the score aᵀx + b, the mean error on class 0 is Student's distribution function at (aᵀm* +
    b)/√(aᵀWa·(ν* + 1)/ν*), in the symbols of posterior.py. Second moments are bivariate t
    probabilities.
    """

    posterior: Posterior
    weights: Floats
    offset: Floats
    streams: Streams

    @cached_property
    def _margins(self) -> Floats:
        """(2, trials): how far each mean is on the wrong side; infinite for a constant."""
        weights, posterior = self.weights, self.posterior
        score = (weights * posterior.mean).sum(axis=-1) + self.offset
        spread = np.sqrt([each.along(weights) for each in posterior.spreads])
        margins = np.divide(
            score, spread, out=np.where(score > 0, np.inf, -np.inf), where=spread > 0
        )
        return margins[..., 0] * [[1], [-1]]

    @property
    def _thresholds(self) -> Floats:
        nu, margins = self.posterior.nu[..., 0], self._margins
        return margins * np.where(np.isinf(margins), 1, np.sqrt(nu / (nu + 1)))

    def means(self) -> Floats:
        return student.error_mean(self._thresholds, self.posterior.dof[..., 0])

    def covariance(self, costs: Floats) -> Floats:
        h, dof, posterior = self._thresholds, self.posterior.dof[..., 0], self.posterior
        between: Floats = np.zeros(h.shape[1])
        if posterior.shared and posterior.structure != "known":
            between = student.error_covariance(h[0], h[1], dof[0])
        variance0, variance1 = student.error_variance(h, dof, posterior.nu[..., 0])
        slopes = costs[[0, 1], [1, 0]] - costs.diagonal()
        return (
            np.array([[variance0, between], [between, variance1]])
            * np.outer(slopes, slopes)[..., None]
        )

    def draw(self, count: int) -> Floats:
        from scipy.special import ndtr

        posterior, errors = self.posterior, []
        for label in (0, 1):
            streams = self.streams.child(f"covariance {0 if posterior.shared else label}")
            stretch = stretches(streams, np.repeat(posterior.dof[label], count, axis=1))
            shift = self.streams.child(f"mean {label}").normal(count)
            shift *= np.sqrt(posterior.mean_variance[label])
            errors.append(ndtr(self._margins[label, :, None] / stretch + shift))
        return Confusion(np.stack(errors)).matrix


@dataclass(frozen=True)
class SampledErrors:
    """By testing the classifiers on points that are drawn from the posterior.

    With T test points, the mean takes an equal share of them from each effective density. The
    variance takes 2√T populations, and 2√T points from each class of each. It is unbiased, except
    that a negative one is set to 0.
    """

    posterior: Posterior
    classifiers: Classifiers
    streams: Streams
    test_points: int

    def covariance(self, costs: Floats) -> Floats:
        """Unbiased: the scatter between states, less what their finite tests add to it."""
        states = points = round(2 * math.sqrt(self.test_points))
        chances, prices = self._confusions(states, points), costs[..., None, None]
        risks, squares = (sum((chances * prices**power).swapaxes(0, 1)) for power in (1, 2))
        centred = risks - np.mean(risks, axis=-1, keepdims=True)
        scatter = (centred[:, None] * centred).sum(axis=-1) / (states - 1)
        noise = np.mean(squares - np.square(risks), axis=-1) / (points - 1)
        return scatter - np.eye(len(costs))[..., None] * noise

    def draw(self, count: int) -> Floats:
        return self._confusions(count, math.ceil(self.test_points / 10))

    def _confusions(self, states: int, points: int) -> Floats:
        """(true class, label, trials, states)"""
        classes = len(self.posterior.nu)
        chances = np.empty((classes, classes, len(self.streams), states))
        for part in runs_of_blocks(self.posterior, states, classes * points):
            drawn = state_points(self.posterior, self.streams.child("states"), part, points)
            for row, own in zip(chances, drawn, strict=True):
                given = self.classifiers.predict(own.reshape(len(own), -1, own.shape[-1]))
                for label in range(classes):
                    row[label][:, part] = (given.reshape(own.shape[:3]) == label).sum(
                        axis=-1
                    ) / points
        return chances


def runs_of_blocks(posterior: Posterior, blocks: int, points: int) -> Iterator[range]:
    """Runs that fit the cache. Each block of points has its own stream, whatever its run."""
    block_bytes = 8 * posterior.nu.shape[1] * points * posterior.spread(0).sources
    length = max(1, BATCH_BYTES // block_bytes)
    return (range(blocks)[start : start + length] for start in range(0, blocks, length))


# Below this ν, a mean may lie dozens of standard deviations from where the prior puts it.
_FLAT_NU = 1e-3
_BLOCK = 100  # test points that share a stream


@dataclass(frozen=True)
class NormalWishartBelief(Belief):
    prior: Hyperparameters
    test_points: int
    """Sets the accuracy for classifiers that are not linear."""

    @property
    def allows_for_selection(self) -> bool:
        return bool((self.prior.nu >= _FLAT_NU).all())

    def posterior(self, training: TrainingSets) -> Posterior:
        prior = self._prior_of(training.sample)
        update = Update(prior, training, used=prior.mean.shape[-1])
        return update.posterior(self.class_prior.shares(training.class_sizes))

    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        return optimal_classifiers(self.posterior(training))

    def predictive(self, sample: Sample) -> Distributions:
        return _Predictive(self.expected_shares(sample), self, sample)

    def is_exact_for(self, classifiers: Classifiers) -> bool:
        return self.class_prior.classes == 2 and isinstance(classifiers.form(), Linear | Constant)

    def risk_covariance(self, sample: Sample, classifiers: Classifiers, costs: Floats) -> Floats:
        return self._errors(sample, classifiers).covariance(costs)

    def draw_confusions(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        return self._errors(sample, classifiers).draw(count)

    def posterior_on(self, sample: Sample, selected: Ints | None) -> Posterior:
        """On the features that a classifier has `selected` from the whole sample, if it has."""
        training = sample.whole()
        if selected is None:
            return self.posterior(training)
        # Marginalised last, because under `scaled_identity` every feature tells of σ².
        update = Update(self._prior_of(sample), training, used=selected.shape[-1])
        return update.posterior(self.class_prior.shares(training.class_sizes)).marginal(selected)

    def _prior_of(self, sample: Sample) -> Hyperparameters:
        """On the features that the sample has: all of the prior's, or a selection."""
        return (
            self.prior if sample.columns is None else self.prior.marginal(sample.columns[:, None])
        )

    def _errors(self, sample: Sample, classifiers: Classifiers) -> LinearErrors | SampledErrors:
        form = classifiers.form()
        posterior, streams = self.posterior_on(sample, form.features), _streams(sample)
        match form:
            case Constant(labels) if sample.classes == 2:
                offset = np.where(labels, np.inf, -np.inf)
                return LinearErrors(posterior, np.zeros(posterior.mean[0].shape), offset, streams)
            case Linear(weights, offset):
                return LinearErrors(posterior, weights, offset, streams)
        return SampledErrors(posterior, form.classifiers, streams, self.test_points)


@dataclass(frozen=True)
class _Predictive(Distributions):
    c: Floats
    belief: NormalWishartBelief
    sample: Sample

    def exact(self, form: Form, need: Need) -> Law | None:
        if need != "labels" or not isinstance(form, Linear):
            return None
        posterior = self.belief.posterior_on(self.sample, form.features)
        errors = LinearErrors(posterior, form.weights, form.offset, _streams(self.sample))
        return Confusion(errors.means(), c=self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        posterior = self.belief.posterior_on(self.sample, selected)
        blocks = math.ceil(self.belief.test_points / self.sample.classes / _BLOCK)
        for label in range(self.sample.classes):
            streams = _streams(self.sample).child(f"effective {label}")
            for part in runs_of_blocks(posterior, blocks, _BLOCK):
                points = effective_points(posterior, label, streams, part, _BLOCK)
                yield TestPoints(points.reshape(len(points), -1, points.shape[-1]), label)


def _streams(sample: Sample) -> Streams:
    return sample.streams.child("posterior")
