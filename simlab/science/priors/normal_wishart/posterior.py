"""Normal-inverse-Wishart posteriors, one for each training set.

A class of n points, with the mean x̄ and the scatter matrix C, gives ν* = ν + n, κ* = κ + n, m* =
(ν·m + n·x̄)/ν* and S* = S + C + (ν·n/ν*)·(x̄ − m)(x̄ − m)ᵀ. If Σ is shared, κ* and S* take the
terms of every class. A new point is Student t with k degrees of freedom, the centre m* and the
scale matrix W·(ν* + 1)/ν*. In D features, a general Σ has k = κ* − D + 1 and W = S*/k. A scaled
identity has k = (κ* + D + 1)·D − 2 and W = tr(S*)·I/k. A known Σ is W, and k is infinite.

Imaginary points are added while k is below 1, or while S is 0 and the distinct points do not span
the features. Each adds 1 to k, and each feature's variance to the diagonal of S*, or the mean of
those to the trace of a scaled identity. Against constant or collinear features, that diagonal is
raised by about 10⁻¹⁰ of each feature's scatter.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.priors.normal_wishart import kernels
from simlab.science.priors.normal_wishart.hyperparameters import (
    CovariancePrior,
    Hyperparameters,
    Structure,
)
from simlab.science.priors.normal_wishart.spread import Spread

# Keeps a scatter matrix positive definite where features are constant or collinear.
_RIDGE = 1e-10
# The same where the prior's scale is lost in rounding beside the data.
_ROUNDING = 1e-13
# Stands for ν = 0 where a mean has to be somewhere: a million standard deviations away.
_LEAST_NU = 1e-12


@dataclass(frozen=True)
class Posterior:
    """A new point of a class is Student t: `dof`, `mean` and the scale `spread`·`inflation`."""

    structure: Structure
    c: Floats
    """E[c]: (classes, trials, sets)."""
    nu: Floats
    """(classes, trials, sets); 0 where nothing is known of a mean."""
    mean: Floats
    """(classes, trials, sets, features)"""
    dof: Floats
    """(classes, trials, sets); infinite for a known covariance."""
    spreads: tuple[Spread, ...]
    """S*/dof, or the known covariance: one that the classes share, or one each."""

    @property
    def shared(self) -> bool:
        return len(self.spreads) == 1

    def spread(self, label: int) -> Spread:
        return self.spreads[0 if self.shared else label]

    @cached_property
    def mean_variance(self) -> Floats:
        """1/ν: the covariance of a mean, as a multiple of that of a point."""
        return 1 / np.maximum(self.nu, _LEAST_NU)

    @property
    def inflation(self) -> Floats:
        return 1 + self.mean_variance

    @cached_property
    def log_odds(self) -> Floats:
        """Of class 1; infinite where only a constant classifier makes sense."""
        with np.errstate(divide="ignore"):
            odds = np.log(self.c[1]) - np.log(self.c[0])
        known0, known1 = self.nu > 0
        always = np.where(np.where(known0 == known1, odds > 0, known1), np.inf, -np.inf)
        return np.where(known0 & known1 | np.isinf(odds), odds, always)

    @property
    def log_shares(self) -> Floats:
        """The same for each of more classes. One of which nothing is known is never named."""
        is_known = self.nu > 0
        with np.errstate(divide="ignore"):
            return np.log(self.c * (is_known | ~is_known.any(axis=0)))

    def marginal(self, selected: Ints) -> "Posterior":
        return replace(
            self,
            mean=np.take_along_axis(self.mean, selected[None], -1),
            spreads=tuple(spread.marginal(selected) for spread in self.spreads),
        )


class Update:
    """Bayes' rule for a batch of training sets.

    The posterior is meant for classifiers on `used` of the features, which sets the degrees of
    freedom of Jeffreys' prior, and how many points it takes to become proper.
    """

    def __init__(self, prior: Hyperparameters, training: TrainingSets, used: int) -> None:
        self.prior, self.used = prior, used
        self.points = packed(training.sample.features), training.sample.labels, training.weights
        self.sizes = training.class_sizes
        self.means, self.squares = kernels.class_sums(*self.points, len(self.sizes))
        self.nu = prior.nu + self.sizes
        self.learnt = self.sizes / np.where(self.nu > 0, self.nu, 1)
        gaps = self.means - prior.mean
        self.mean = prior.mean + self.learnt[..., None] * gaps
        # The outer product of this is the last term of S*.
        self.surprise = np.sqrt(prior.nu * self.learnt)[..., None] * gaps

    def posterior(self, c: Floats) -> Posterior:
        step = {"known": self._known, "scaled_identity": self._scaled, "general": self._general}
        dofs, spreads = zip(*map(step[self.prior.structure], self.prior.covariances), strict=True)
        dof = np.stack(dofs * (len(self.sizes) // len(dofs)))
        return Posterior(self.prior.structure, c, self.nu, self.mean, dof, spreads)

    def _known(self, prior: CovariancePrior) -> tuple[Floats, Spread]:
        members = self.sizes.shape[1:]
        diagonal, rows = prior.scale.diagonal, prior.scale.rows
        spread = Spread(
            np.broadcast_to(diagonal, (*members, diagonal.shape[-1])),
            np.broadcast_to(rows, (*members, *rows.shape[-2:])),
        )
        return np.full(members, np.inf), spread

    def _scaled(self, prior: CovariancePrior) -> tuple[Floats, Spread]:
        size = self.means.shape[-1]
        if prior.dof is None:
            dof = size * self._contrasts(prior, self.sizes)
        else:
            dof = prior.dof + size * _total(self.sizes, prior)
        trace = prior.trace + _total(self.squares + self.surprise**2, prior).sum(axis=-1)
        borrowed = np.maximum(self._dof_lacking(prior, dof), trace == 0)
        variance = (trace + borrowed * self._variances.mean(axis=-1)) / (dof + borrowed)
        diagonal = np.repeat(variance[..., None], size, axis=-1)
        return dof + borrowed, Spread(diagonal, np.empty((*variance.shape, 0, size)))

    def _general(self, prior: CovariancePrior) -> tuple[Floats, Spread]:
        if prior.dof is None:
            dof = self._contrasts(prior, self.sizes) - self.used + 1.0
        else:
            dof = prior.dof + _total(self.sizes, prior)
        borrowed = self._dof_lacking(prior, dof)
        ridge = _ROUNDING * _total(self.squares + self.surprise**2, prior)
        if not np.any(prior.trace):
            borrowed = np.maximum(borrowed, self.used - self._contrasts(prior, self._distinct))
            ridge += (borrowed + _RIDGE * self.sizes.sum(axis=0))[..., None] * self._variances
        elif borrowed.any():
            ridge += borrowed[..., None] * self._variances
        dof = dof + borrowed
        rows = self._scatter_rows(prior)
        rows *= dof[..., None, None] ** -0.5
        return dof, Spread((prior.scale.diagonal + ridge) / dof[..., None], rows)

    def _scatter_rows(self, prior: CovariancePrior) -> Floats:
        """Vectors whose outer products add up to S*, less the diagonal of S."""
        n, given = self.points[1].shape[1], prior.scale.rows
        first = n + len(prior.classes)
        rows = np.zeros((*self.sizes.shape[1:], first + given.shape[-2], given.shape[-1]))
        for place, label in enumerate(prior.classes, start=n):
            kernels.fill_deviations(*self.points, label, self.means[label], rows)
            rows[..., place, :] = self.surprise[label]
        rows[..., first:, :] = given
        return rows

    def _contrasts(self, prior: CovariancePrior, counts: Ints) -> Floats:
        """Points that tell of a covariance: a flat prior on a mean uses up one."""
        return _total(np.maximum(counts - (self.prior.nu == 0), 0), prior)

    @staticmethod
    def _dof_lacking(prior: CovariancePrior, dof: Floats) -> Floats:
        improper = prior.dof is None or np.less_equal(prior.dof, 0)
        return np.maximum(1.0 - dof, 0) * improper

    @cached_property
    def _distinct(self) -> Ints:
        """Class sizes without the copies that a bootstrap makes, which span nothing new."""
        _, labels, weights = self.points
        members = (labels[..., None] == label for label in range(len(self.sizes)))
        return np.stack([((weights > 0) & own).sum(axis=1) for own in members])

    @cached_property
    def _variances(self) -> Floats:
        """Of each feature over all the classes: what an improper posterior borrows."""
        sizes, means = self.sizes[..., None], self.means
        n, pairs = np.maximum(sizes.sum(axis=0), 1), combinations(range(len(sizes)), 2)
        between = sum(sizes[y] * sizes[z] / n * (means[z] - means[y]) ** 2 for y, z in pairs)
        variances = (sum(self.squares) + between) / np.maximum(n - 1, 1)
        # A constant has no spread to lend, and any will do that is not lost beside its value.
        return np.where(variances > 0, variances, sum(means**2, 1))


def _total(by_class: Floats | Ints, prior: CovariancePrior) -> Floats:
    """Over the classes that have this covariance."""
    return by_class[list(prior.classes)].sum(axis=0, dtype=float)
