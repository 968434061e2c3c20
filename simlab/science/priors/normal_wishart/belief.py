"""What a normal-inverse-Wishart prior says about classifiers, given a sample."""

from dataclasses import dataclass

import numpy as np

from simlab.science.classifiers.linear import ConstantClassifiers, LinearClassifiers, OnFeatures
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.priors.base import Belief
from simlab.science.priors.normal_wishart.densities import optimal_classifiers
from simlab.science.priors.normal_wishart.errors import LinearErrors, SampledErrors
from simlab.science.priors.normal_wishart.hyperparameters import Hyperparameters
from simlab.science.priors.normal_wishart.posterior import Posterior, Update

# Below this ν, a mean may lie dozens of standard deviations from where the prior puts it.
_FLAT_NU = 1e-3


@dataclass(frozen=True)
class NormalWishartBelief(Belief):
    prior: Hyperparameters
    test_points: int
    """Sets the accuracy for classifiers that are not linear."""

    @property
    def allows_for_selection(self) -> bool:
        return bool((self.prior.nu >= _FLAT_NU).all())

    def posterior(self, training: TrainingSets, selected: Ints | None = None) -> Posterior:
        """On the features that `training` has: all of the prior's, or those `selected`."""
        prior = self.prior if selected is None else self.prior.marginal(selected)
        update = Update(prior, training, used=prior.mean.shape[-1])
        return update.posterior(self.class_prior.mean(*training.class_sizes))

    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        return optimal_classifiers(self.posterior(training))

    def class_error_means(self, sample: Sample, classifiers: Classifiers) -> Floats:
        return self._errors(sample, classifiers).means()

    def class_error_covariance(self, sample: Sample, classifiers: Classifiers) -> Floats:
        return self._errors(sample, classifiers).covariance()

    def draw_class_errors(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        return self._errors(sample, classifiers).draw(count)

    def _seen_by(self, sample: Sample, classifiers: Classifiers) -> tuple[Posterior, Classifiers]:
        """The posterior on the features that the classifiers use, and the classifiers on those."""
        training = sample.whole()
        if not isinstance(classifiers, OnFeatures):
            return self.posterior(training), classifiers
        # Marginalised last, because under `scaled_identity` every feature tells of σ².
        update = Update(self.prior, training, used=classifiers.selected.shape[-1])
        posterior = update.posterior(self.class_prior.mean(*training.class_sizes))
        return posterior.marginal(classifiers.selected), classifiers.classifiers

    def _errors(self, sample: Sample, classifiers: Classifiers) -> LinearErrors | SampledErrors:
        posterior, classifiers = self._seen_by(sample, classifiers)
        streams = sample.streams.child("posterior")
        if isinstance(classifiers, ConstantClassifiers):
            offset = np.where(classifiers.labels, np.inf, -np.inf)
            classifiers = LinearClassifiers(np.zeros(posterior.mean[0].shape), offset)
        if isinstance(classifiers, LinearClassifiers):
            return LinearErrors(posterior, classifiers, streams)
        return SampledErrors(posterior, classifiers, streams, self.test_points)
