"""Dirichlet posteriors (Dougherty and Dalton, eqs. 12 to 17)."""

import math
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.classifiers.tables import BinClassifiers, misclassified_mass
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, BinDecision, BinMasses, sample_counts
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.priors.base import Belief, draw_beta


@dataclass(frozen=True)
class DirichletBelief(Belief):
    alpha: Floats
    """(2, bins)"""

    @cached_property
    def totals(self) -> Floats:
        # Rounded once, so that a tie on paper stays within the margin for any number of bins.
        return np.array([math.fsum(row) for row in self.alpha])

    def decide(self, counts: BinCounts) -> Bools:
        odds = self.class_prior.odds_terms
        return kernels.class1_is_likelier(
            counts.u, counts.v, counts.n0, counts.n1, self.alpha, self.totals, odds
        )

    def bin_decision(self) -> BinDecision:
        return self.decide

    def weigh(self, counts: BinCounts) -> Floats:
        """Eq. 17's two sides, with the denominators multiplied out."""
        odds0, odds1 = self.class_prior.odds(counts.n0, counts.n1)
        (alpha0, alpha1), (total0, total1) = self.alpha[..., None], self.totals
        mass0 = (counts.u + alpha0) * (odds0 * (counts.n1 + total1))
        return np.stack([mass0, (counts.v + alpha1) * (odds1 * (counts.n0 + total0))])

    def bin_masses(self) -> BinMasses:
        return self.weigh

    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        return BinClassifiers.fit(self.decide, self.weigh, training)

    def predictive(self, sample: Sample) -> DiscreteDistributions:
        counts, totals = sample_counts(sample), sample.class_sizes + self.totals[:, None]
        p, q = (np.stack([counts.u, counts.v]) + self.alpha[..., None]) / totals[:, None]
        return DiscreteDistributions(len(sample), self.class_prior.mean(*sample.class_sizes), p, q)

    def class_error_means(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """Those of `predictive`, without its array of probabilities for every trial."""
        counts, form = sample_counts(sample), classifiers.form()
        mass = misclassified_mass(form, len(sample), *self.alpha[..., None])
        mass += misclassified_mass(form, len(sample), counts.u, counts.v)
        return mass / (sample.class_sizes + self.totals[:, None])

    def class_error_covariance(self, sample: Sample, classifiers: Classifiers) -> Floats:
        """A class's error is a sum of Dirichlet cells, so it has a beta law."""
        mean = self.class_error_means(sample, classifiers)
        variance = mean * (1 - mean) / (sample.class_sizes + self.totals[:, None] + 1)
        return np.vstack([variance, np.zeros(len(sample))])

    def draw_class_errors(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        means = self.class_error_means(sample, classifiers).clip(max=1)
        totals = sample.class_sizes + self.totals[:, None]
        wrong, right = means * totals, (1 - means) * totals
        streams = [sample.streams.child(f"posterior {label}") for label in (0, 1)]
        return np.stack([draw_beta(streams[y], wrong[y], right[y], count) for y in (0, 1)])
