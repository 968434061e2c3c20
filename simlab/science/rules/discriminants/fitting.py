"""The Bayes classifiers of Gaussians that are fitted to the training sets."""

from functools import partial
from typing import Literal

import numpy as np

from simlab.science.classifiers.linear import LogisticClassifiers, QuadraticClassifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.numerics.cholesky import Cholesky
from simlab.science.numerics.normals import BlockNormals
from simlab.science.rules.discriminants import fitting_kernels as kernels
from simlab.science.rules.discriminants.moments import LaneMoments, lane_moments
from simlab.science.rules.span import fit_in_span

Priors = Literal["equal", "estimated"] | float


def log_odds(priors: Priors, sizes: Floats) -> Floats:
    """log P(class 1)/P(class 0), for sizes (2, …). A lone class is certain, whatever the priors."""
    n0, n1 = sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        if priors == "estimated":
            odds = np.log(n1 / n0)
        else:
            c = 0.5 if priors == "equal" else priors
            odds = np.full_like(n0, np.log1p(-c) - np.log(c))
    if not sizes.all():
        odds[n0 == 0] = np.inf
        odds[n1 == 0] = -np.inf
    return odds


def degrees_of_freedom(sizes: Floats) -> Floats:
    return np.maximum(sizes[0] + sizes[1] - 2, 1)


def pooled_cholesky(moments: LaneMoments) -> Cholesky:
    """The pooled scatter. If that is what `moments` holds, it is overwritten."""
    scatter = moments.scatter
    pooled = scatter[0] if len(scatter) == 1 else scatter[0] + scatter[1]
    return Cholesky.in_place(pooled, moments.features, moments.distinct.sum(axis=0) - 2)


def fit_linear(training: TrainingSets, priors: Priors) -> LogisticClassifiers:
    """LDA, with the pseudo-inverse of a singular covariance."""
    _, n, d = training.sample.features.shape
    if d > n:
        return fit_in_span(training, partial(fit_linear, priors=priors))
    moments = lane_moments(training, "pooled")
    return _linear(moments, _pooled_weights(moments, pooled_cholesky(moments)), priors)


def fit_known(training: TrainingSets, priors: Priors, known: BlockNormals) -> LogisticClassifiers:
    """LDA with the covariance of `known`."""
    moments = lane_moments(training, "none")
    weights = kernels.mean_gaps(moments.means)
    if known.blocks.shape == (1, 1, 1) and known.period == 1:
        weights /= known.blocks.item()
    else:
        solved = known.solve(moments.vectors(weights))
        weights = packed(solved.reshape(len(weights), -1, moments.features).transpose(0, 2, 1))
    return _linear(moments, weights, priors)


def fit_quadratic(training: TrainingSets, priors: Priors) -> QuadraticClassifiers:
    """QDA. A class whose covariance has lower rank than the pooled one takes the pooled one."""
    moments = lane_moments(training, "separate")
    pooled = pooled_cholesky(moments)
    zero, one = (_log_density(moments, label, pooled) for label in (0, 1))
    quadratic, weights, offset = (b - a for a, b in zip(zero, one, strict=True))
    # Where both have taken it, this is LDA.
    if (linear := np.asarray(~quadratic.any(axis=1))).any():
        pooled_weights = _pooled_weights(moments, pooled)
        weights = np.where(linear[:, None], pooled_weights, weights)
        offset = np.where(linear, kernels.midway_offsets(pooled_weights, moments.means), offset)
    offset += log_odds(priors, moments.sizes)
    return QuadraticClassifiers(
        moments.matrices(quadratic), moments.vectors(weights), offset.reshape(moments.shape)
    )


def _log_density(moments: LaneMoments, label: int, pooled: Cholesky) -> tuple[Floats, ...]:
    """Its quadratic, linear and constant terms."""
    own = Cholesky.in_place(moments.scatter[label], moments.features, moments.distinct[label] - 1)
    borrows = (own.ranks != pooled.ranks) | (own.ranks == 0)
    own.replace(borrows, pooled)
    divisor = np.where(borrows, degrees_of_freedom(moments.sizes), moments.sizes[label] - 1)
    precision, log_determinant = own.inverse()
    weights, lengths = kernels.density_terms(precision, moments.means[label])
    precision *= -0.5 * divisor[:, None]
    offset = (log_determinant + own.ranks * np.log(divisor) - divisor * lengths) / 2
    return precision, divisor[:, None] * weights, offset


def _pooled_weights(moments: LaneMoments, pooled: Cholesky) -> Floats:
    weights = pooled.pseudo_solve(kernels.mean_gaps(moments.means))
    weights *= degrees_of_freedom(moments.sizes)[:, None]
    return weights


def _linear(moments: LaneMoments, weights: Floats, priors: Priors) -> LogisticClassifiers:
    offset = kernels.midway_offsets(weights, moments.means) + log_odds(priors, moments.sizes)
    return LogisticClassifiers(moments.vectors(weights), offset.reshape(moments.shape))
