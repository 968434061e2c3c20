"""What a normal-inverse-Wishart prior says about classifiers, given a sample."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.science.core.classifiers import Classifiers, Constant, Form, Linear
from simlab.science.core.confusion import Confusion
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Belief
from simlab.science.priors.normal_wishart.densities import optimal_classifiers
from simlab.science.priors.normal_wishart.draws import effective_points
from simlab.science.priors.normal_wishart.errors import LinearErrors, SampledErrors, runs_of_blocks
from simlab.science.priors.normal_wishart.hyperparameters import Hyperparameters
from simlab.science.priors.normal_wishart.posterior import Posterior, Update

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
