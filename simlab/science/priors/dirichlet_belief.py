"""Dirichlet posteriors (Dougherty and Dalton, eqs. 12 to 17)."""

import math
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.classifiers.tables import BinClassifiers, misclassified_mass
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, BinDecision, sample_counts
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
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

    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        return BinClassifiers.fit(self.decide, training)

    def class_error_means(self, sample: Sample, classifiers: Classifiers) -> Floats:
        counts = sample_counts(sample)
        mass = misclassified_mass(classifiers, len(sample), *self.alpha[..., None])
        mass += misclassified_mass(classifiers, len(sample), counts.u, counts.v)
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
