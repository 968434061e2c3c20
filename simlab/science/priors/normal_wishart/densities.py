"""Classifiers that compare Student t or Gaussian densities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.science.classifiers.likeliest import Likeliest
from simlab.science.classifiers.linear import (
    LogisticClassifiers,
    QuadraticClassifiers,
)
from simlab.science.classifiers.wrappers import Simplified
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import logistic
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.normal_wishart.spread import InverseCovariance, matvec

# Beyond this, a matrix for each classifier costs more than exact errors are worth.
_MOST_QUADRATIC_FEATURES = 100


@dataclass(frozen=True)
class Density:
    """Student t, with the scale matrix `width` times the inverse of `precision`."""

    mean: Floats
    precision: InverseCovariance
    width: Floats
    dof: Floats
    """(trials, sets); infinite throughout for Gaussians."""

    @property
    def is_gaussian(self) -> bool:
        return bool(np.isinf(self.dof).all())

    @property
    def power(self) -> Floats:
        return (self.dof + self.mean.shape[-1]) / 2

    def log_peak(self) -> Floats:
        """The log density at the mean, plus that of (2π)^(features/2)."""
        from scipy.special import gammaln

        size, half = self.mean.shape[-1], self.dof / 2
        peak = -(self.precision.log_det + size * np.log(self.width)) / 2
        if self.is_gaussian:
            return peak
        return peak + gammaln(self.power) - gammaln(half) - size / 2 * np.log(half)

    def log_fall(self, features: Floats) -> Floats:
        """(trials, sets, points): how far the log density is below its peak."""
        fall = self.precision.squared_distances(features, self.mean)
        if self.is_gaussian:
            return fall * (0.5 / self.width)[..., None]
        fall *= (1 / (self.width * self.dof))[..., None]
        return self.power[..., None] * np.log1p(fall, out=fall)

    def distance_terms(self, factor: Floats, origin: Floats) -> tuple[Floats, Floats, Floats]:
        """The terms in x − origin of a multiple of the squared distance, highest power first."""
        matrix = self.precision.matrix() * (factor / self.width)[..., None, None]
        pull = matvec(matrix, mean := self.mean - origin)
        return matrix, -2 * pull, (pull * mean).sum(axis=-1)


@dataclass(frozen=True)
class DensityClassifiers(Classifiers):
    """Class 1 where its density, times the odds, is the greater."""

    densities: tuple[Density, Density]
    lead: Floats
    """(trials, sets): the log odds plus the log ratio of the peaks; it may be infinite."""

    def predict(self, features: Floats) -> Bools:
        return self.scores(features) > 0

    def scores(self, features: Floats) -> Floats:
        fall0, fall1 = (density.log_fall(features) for density in self.densities)
        return (self.lead[..., None] - (fall1 - fall0)).mT

    def probabilities(self, features: Floats) -> Floats:
        return logistic(self.scores(features))

    def describe(self) -> dict[str, Any]:
        described = {"lead": self.lead[0, 0]}
        for label, density in enumerate(self.densities):
            described[f"mean{label}"] = density.mean[0, 0]
            described[f"dof{label}"] = density.dof[0, 0]
        return described


@dataclass(frozen=True)
class LikeliestDensity(Likeliest):
    """The class whose density, times its probability, is the greatest of several."""

    densities: tuple[Density, ...]
    log_shares: Floats
    """(classes, trials, sets)"""

    def log_masses(self, features: Floats) -> Floats:
        each = zip(self.log_shares, self.densities, strict=True)
        return np.stack(
            [(share + d.log_peak())[..., None] - d.log_fall(features) for share, d in each]
        ).mT

    def describe(self) -> dict[str, Any]:
        return {f"mean{label}": each.mean[0, 0] for label, each in enumerate(self.densities)}


def effective_densities(posterior: Posterior) -> tuple[Density, ...]:
    """The laws of a new point of each class (Dougherty and Dalton, eq. 7)."""
    return _densities(posterior, posterior.inflation, posterior.dof)


def mean_state(posterior: Posterior) -> tuple[Density, ...]:
    """The Gaussians with the posterior-mean parameters; S*/dof where Σ has no mean."""
    dof = posterior.dof
    return _densities(posterior, 1 / (1 - 2 / np.where(dof > 2, dof, np.inf)), dof + np.inf)


def _densities(posterior: Posterior, width: Floats, dof: Floats) -> tuple[Density, ...]:
    return tuple(
        Density(mean, posterior.spread(y).precision, width[y], dof[y])
        for y, mean in enumerate(posterior.mean)
    )


def optimal_classifiers(posterior: Posterior) -> Classifiers:
    """Dougherty and Dalton, eq. 11."""
    zero, one, *others = densities = effective_densities(posterior)
    if others:
        return LikeliestDensity(densities, posterior.log_shares)
    return likelier_class(zero, one, posterior.log_odds)


def plug_in_classifiers(posterior: Posterior) -> Classifiers:
    zero, one, *others = densities = mean_state(posterior)
    if others:
        return LikeliestDensity(densities, posterior.log_shares)
    if not posterior.shared:
        return likelier_class(zero, one, posterior.log_odds)
    weights = zero.precision.times(one.mean - zero.mean) / zero.width[..., None]
    offset = posterior.log_odds - (weights * (zero.mean + one.mean)).sum(axis=-1) / 2
    return LogisticClassifiers(weights * np.isfinite(offset)[..., None], offset)


def likelier_class(zero: Density, one: Density, log_odds: Floats) -> Classifiers:
    """The Bayes classifier of two densities, with a quadratic boundary where it has one."""
    lead = log_odds + (one.log_peak() - zero.log_peak())
    densities = DensityClassifiers((zero, one), lead)
    same_tails = zero.is_gaussian or zero.precision is one.precision
    if not same_tails or zero.mean.shape[-1] > _MOST_QUADRATIC_FEATURES:
        return densities
    varies = np.isfinite(lead)
    finite = np.where(varies, lead, 0)
    if zero.is_gaussian:
        factor, constant = np.ones(lead.shape), 2 * finite
    else:
        factor, constant = np.exp(finite / zero.power), zero.dof * np.expm1(finite / zero.power)
    origin = zero.mean
    terms = zero.distance_terms(factor * varies, origin), one.distance_terms(1.0 * varies, origin)
    quadratic, weights, offset = map(np.subtract, *terms)
    offset = np.where(varies, offset + constant, lead)
    return Simplified(QuadraticClassifiers(quadratic, weights, offset, origin), densities)
