"""Dirichlet posteriors (Dougherty and Dalton, eqs. 12 to 17)."""

import math
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from simlab.caching import cached_property
from simlab.science.classifiers.likeliest import gains_of
from simlab.science.classifiers.tables import BinClassifiers, misclassified
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, BinDecision, BinMasses, sample_counts
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.confusion import Confusion
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Labels, label_type
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.priors.base import Belief, draw_dirichlet


@dataclass(frozen=True)
class DirichletBelief(Belief):
    concentrations: Floats
    """(classes, bins), in any layout."""

    @cached_property
    def alpha(self) -> Floats:
        return packed(self.concentrations)

    @cached_property
    def totals(self) -> Floats:
        # Rounded once, so that a tie on paper stays within the margin for any number of bins.
        return np.array([math.fsum(row) for row in self.alpha])

    def decide(self, counts: BinCounts, costs: Any = None) -> Labels:
        classes = len(self.alpha)
        if classes == 2 and costs is None:
            odds = self.class_prior.odds_terms
            return kernels.class1_is_likelier(
                counts.u, counts.v, counts.n0, counts.n1, self.alpha, self.totals, odds
            )
        gains = np.eye(classes) if costs is None else gains_of(costs)
        by_class = tuple(np.require(each, counts.u.dtype, ["C", "W"]) for each in counts.by_class)
        labels = kernels.least_risk(by_class, self.alpha, self._scales(counts), gains)
        return labels.view(label_type(classes))

    def bin_decision(self, costs: Any = None) -> BinDecision:
        return partial(self.decide, costs=costs)

    def weigh(self, counts: BinCounts) -> Floats:
        """The sides of eq. 17."""
        return (counts.stacked() + self.alpha[..., None]) * self._scales(counts)[:, None]

    def _scales(self, counts: BinCounts) -> Floats:
        """(classes, columns): what turns a class's counts and `alpha` into its masses."""
        sizes = np.stack(counts.sizes)
        totals = sizes + self.totals[:, None]
        # Leave-one-out asks about a class of size −1 too, and gives that no weight.
        return self.class_prior.odds(sizes) / np.where(totals > 0, totals, 1)

    def bin_masses(self) -> BinMasses:
        return self.weigh

    def optimal_classifiers(self, training: TrainingSets) -> Classifiers:
        return BinClassifiers.fit(self.decide, self.weigh, training)

    def predictive(self, sample: Sample) -> DiscreteDistributions:
        counts, totals = sample_counts(sample), sample.class_sizes + self.totals[:, None]
        masses = (counts.stacked() + self.alpha[..., None]) / totals[:, None]
        return DiscreteDistributions(len(sample), self.expected_shares(sample), masses)

    def confusion(self, sample: Sample, classifiers: Classifiers) -> Confusion:
        """That of `predictive`, without its array of probabilities for every trial."""
        return self._masses(sample, classifiers).weighted(self.expected_shares(sample))

    def risk_covariance(self, sample: Sample, classifiers: Classifiers, costs: Floats) -> Floats:
        """The chances of a class's labels are sums of Dirichlet cells, so they are Dirichlet."""
        masses, prices = self._masses(sample, classifiers), costs.T[..., None]
        chances = masses.chances.swapaxes(0, 1)
        gaps = prices - reduce(np.add, chances * prices)
        variances = reduce(np.add, chances * gaps**2) / (masses.tested + 1)
        return np.eye(len(costs))[..., None] * variances

    def draw_confusions(self, sample: Sample, classifiers: Classifiers, count: int) -> Floats:
        rows = []
        for label, row in enumerate(self._masses(sample, classifiers).matrix.clip(min=0)):
            # The right label is drawn last.
            weights = np.roll(row, -label - 1, 0)
            streams = sample.streams.child(f"posterior {label}")
            rows.append(np.roll(draw_dirichlet(streams, weights, count), label + 1, 0))
        return np.stack(rows)

    def _masses(self, sample: Sample, classifiers: Classifiers) -> Confusion:
        """The posterior's weights, by class and label."""
        form, totals = classifiers.form(), sample.class_sizes + self.totals[:, None]
        masses = misclassified(form, len(sample), self.alpha[..., None], totals)
        counts = sample_counts(sample).by_class
        masses.add(slice(None), misclassified(form, len(sample), counts, 0))
        return masses
