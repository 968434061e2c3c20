"""The joint law of a linear score and true log odds that are linear too, on normal features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from simlab.science.core.normal_scores import IntegratedLaw, Jumps, panels, quadrature, responses_to
from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.numerics.arrays import Floats, row_sums
from simlab.science.numerics.logistic_normal import signed_chance

_STANDARD_EDGES = (-6.5, -4, -2.5, -1.25, 0, 1.25, 2.5, 4, 6.5)
_BENDS = (-8, -3, 0, 3, 8)
_CERTAIN = 1e6  # log odds that stand for infinite ones


@dataclass(frozen=True)
class NormalRisks(IntegratedLaw):
    """A mixture of bivariate normals. Each array is (trials, components)."""

    masses: Floats
    means: Floats
    """Of the score, as are the `variances`."""
    variances: Floats
    odds_means: Floats
    odds_variances: Floats
    covariances: Floats
    need: Need

    def mean_gap(self) -> Floats:
        """E|logistic(score) − true risk|. The sign of that gap is the sign of a normal variable."""
        means, odds = (each.clip(-_CERTAIN, _CERTAIN) for each in (self.means, self.odds_means))
        own, true = self.variances - self.covariances, self.covariances - self.odds_variances
        spread = np.sqrt((own - true).clip(min=1e-14 * self.variances + 1e-100))
        gap = ((means - odds) / spread).clip(-40, 40)
        predicted = signed_chance(means, self.variances, gap, own / spread)
        actual = signed_chance(odds, self.odds_variances, gap, true / spread)
        return row_sums(self.masses * (predicted - actual)).clip(min=0)

    def nodes(self, jumps: Jumps) -> Iterator[Responses]:
        """A trial at a time, since each has some 100,000."""
        return (self._of_trial(trial, jumps) for trial in range(len(self.means)))

    def _of_trial(self, trial: int, jumps: Jumps) -> Responses:
        spreads = np.sqrt(self.variances[trial])
        z, outer = quadrature(self.means[trial], spreads, jumps)
        scores = self.means[trial, :, None] + spreads[:, None] * z
        slopes = self.covariances[trial] / np.where(spreads > 0, spreads, np.inf)
        means = self.odds_means[trial, :, None] + slopes[:, None] * z
        rest = np.sqrt((self.odds_variances[trial] - slopes**2).clip(min=0))[:, None]
        # A measure of the gap between the two is apt to have a kink where they are equal.
        cuts = np.stack(np.broadcast_arrays(scores, *_BENDS), axis=-1)
        u, inner = panels(_STANDARD_EDGES, cuts, means, rest)
        risks = logistic(means[..., None] + rest[..., None] * u).reshape(1, -1, 1, 2)
        weights = ((self.masses[trial, :, None] * outer)[..., None] * inner).reshape(1, -1, 1)
        scores = np.repeat(scores, u.shape[-1]).reshape(weights.shape)
        people = responses_to(scores, np.zeros((1, 1, 1), np.uint8), weights, self.need)
        return replace(people, true_probabilities=risks).with_every_label()
