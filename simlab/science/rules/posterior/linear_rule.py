"""The linear classifier of least expected error.

In a basis where the effective densities have the scale matrices I and diag(λ), and their means are
δ apart, every linear classifier that no other beats on both classes has the weights
δ/((1 − t) + t·λ), for a blend t that also fixes its threshold (Anderson and Bahadur 1962). That
leaves a search along one line.
"""

import numpy as np

from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.numerics.student import error_mean
from simlab.science.priors.normal_wishart import kernels
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.normal_wishart.spread import each_matrix, matvec

# A direction can help by its variances alone, but the family misses it unless the means differ.
_LEAST_GAP = 1e-6


def best_linear_classifiers(posterior: Posterior) -> LinearClassifiers:
    basis, ratio = _common_basis(posterior)
    gap = matvec(basis, posterior.mean[1] - posterior.mean[0])
    gap = np.where(abs(gap) < _LEAST_GAP, _LEAST_GAP, gap)
    blend = _candidate_blends(posterior, gap, ratio)
    weights = gap[..., None, :] / (1 + blend[..., None] * (ratio[..., None, :] - 1))
    variance0 = (weights**2).sum(axis=-1)
    variance1 = (weights**2 * ratio[..., None, :]).sum(axis=-1)
    c, dof = posterior.c[..., None], posterior.dof[..., None]
    errors = c[0] * error_mean((blend - 1) * variance0**0.5, dof[0])
    errors += c[1] * error_mean(-blend * variance1**0.5, dof[1])

    best = errors.argmin(axis=-1)[..., None]
    normal = matvec(basis.mT, np.take_along_axis(weights, best[..., None], -2)[..., 0, :])
    threshold = np.take_along_axis((1 - blend) * variance0, best, -1)[..., 0]
    offset = -(normal * posterior.mean[0]).sum(axis=-1) - threshold

    constant_error = posterior.c.min(axis=0)
    useful = np.isfinite(posterior.log_odds) & (errors.min(axis=-1) < constant_error - 1e-6)
    always = np.where(posterior.log_odds > 0, np.inf, -np.inf)
    return LinearClassifiers(normal * useful[..., None], np.where(useful, offset, always))


def _common_basis(posterior: Posterior) -> tuple[Floats, Floats]:
    """The basis, (trials, sets, directions, features), and λ."""
    zero, one = posterior.spread(0), posterior.spread(1)
    if posterior.shared or posterior.structure == "scaled_identity":
        # Proportional scale matrices leave one direction that matters.
        gap = posterior.mean[1] - posterior.mean[0]
        direction = zero.precision.times(np.where(gap.any(axis=-1, keepdims=True), gap, 1.0))
        variance = zero.along(direction)
        basis = (direction / np.sqrt(variance)[..., None])[..., None, :]
        ratio = (one.along(direction) / variance)[..., None]
    else:
        whiten = each_matrix(kernels.invert_lower, zero.root)
        half = whiten @ one.root
        ratio, axes = np.linalg.eigh(half @ half.mT)
        basis, ratio = axes.mT @ whiten, np.maximum(ratio, 1e-15 * ratio[..., -1:])
    inflation0, inflation1 = posterior.inflation[..., None]
    return basis / np.sqrt(inflation0)[..., None], ratio * inflation1 / inflation0


def _candidate_blends(posterior: Posterior, gap: Floats, ratio: Floats) -> Floats:
    """(trials, sets, candidates)"""
    from scipy.special import betaln

    dof = np.minimum(posterior.dof, 1e15)
    log_peak = -betaln(dof / 2, 0.5) - np.log(dof) / 2
    lead0 = log_peak[0] - log_peak[1] - posterior.log_odds
    blends = kernels.frontier_minima(
        packed(gap).reshape(lead0.size, -1),
        packed(ratio).reshape(lead0.size, -1),
        packed(posterior.dof.reshape(2, -1).T),
        packed(lead0).reshape(-1),
    )
    return blends.reshape(*lead0.shape, -1)
