"""Random states of a prior or a posterior, and the points that they give."""

import numpy as np

from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.normal_wishart import kernels
from simlab.science.priors.normal_wishart.hyperparameters import (
    CovariancePrior,
    Hyperparameters,
    Structure,
)
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.normal_wishart.spread import matvec

# With a small fraction of a degree of freedom, a χ² variate can underflow.
_LEAST_CHI_SQUARED = 1e-100
# A matrix can be stretched less far before rounding makes it singular.
_LEAST_PIVOT = 1e-5


def chi_squared(streams: Streams, dof: Floats) -> Floats:
    return np.maximum(2 * streams.gamma(dof / 2), _LEAST_CHI_SQUARED)


def stretches(streams: Streams, dof: Floats) -> Floats:
    """√(dof/χ²), which turns a normal variate into Student's t; `dof` is (members, …)."""
    if np.isinf(dof).all():
        return np.ones(dof.shape)
    return np.sqrt(dof / chi_squared(streams, dof))


def matrix_stretches(streams: Streams, dof: Floats, size: int) -> Floats:
    """(members, size, size) M, such that MᵀM is inverse Wishart with scale dof·I (Bartlett)."""
    roots = np.tril(streams.child("below").normal(size, size), -1)
    diagonal = chi_squared(streams.child("diagonal"), dof[:, None] + np.arange(size)[::-1])
    roots[:, range(size), range(size)] = np.maximum(np.sqrt(diagonal), _LEAST_PIVOT)
    return kernels.invert_lower(roots) * np.sqrt(dof)[:, None, None]


def draw_states(prior: Hyperparameters, streams: Streams) -> tuple[list[Floats], list[Floats]]:
    """Each class's means and covariances, as `BlockNormals` takes them."""
    means: list[Floats] = []
    covariances: list[Floats] = []
    size = prior.mean.shape[-1]
    for each in prior.covariances:
        root = _covariance_root(prior.structure, each, streams.child(f"covariance {each.classes}"))
        for label in each.classes:
            white = streams.child(f"mean {label}").normal(size) / np.sqrt(prior.nu[label, 0])
            shift = white * root[:, 0] if root.shape[-1] == 1 else matvec(root, white)
            means.append(prior.mean[label, 0] + shift)
            covariances.append(root @ root.mT)
    return means, covariances


def _covariance_root(structure: Structure, prior: CovariancePrior, streams: Streams) -> Floats:
    """(trials or 1, d, d); or (trials or 1, 1, 1) for a multiple of the identity."""
    scale = prior.scale
    if structure == "known":
        is_round = not scale.rows.size and np.ptp(scale.diagonal) == 0
        return np.sqrt(scale.diagonal[..., :1]) if is_round else scale.root[0]
    dof = np.full(len(streams), prior.dof)
    if structure == "scaled_identity":
        return np.sqrt(prior.trace / chi_squared(streams, dof))[:, None, None]
    return scale.root[0] @ matrix_stretches(streams, dof, scale.size).mT / dof[:, None, None] ** 0.5


def effective_points(
    posterior: Posterior, label: int, streams: Streams, blocks: range, points: int
) -> Floats:
    """(trials, blocks, points, features): independent points of a class's effective density."""
    spread, each = posterior.spread(label), streams.split(blocks)
    white = each.normal(points, spread.sources).reshape(len(streams), len(blocks), points, -1)
    dof = np.repeat(posterior.dof[label], len(blocks) * points, axis=1).reshape(-1, points)
    stretch = stretches(each.child("stretch"), dof).reshape(*white.shape[:3], 1)
    white *= stretch * np.sqrt(posterior.inflation[label])[..., None, None]
    return spread.colour(white) + posterior.mean[label][:, :, None]


def state_points(
    posterior: Posterior, streams: Streams, states: range, points: int
) -> list[Floats]:
    """Of each class, (trials, states, points, features), for states drawn from the posterior."""
    drawn, labels = [], range(len(posterior.nu))
    for classes in [tuple(labels)] if posterior.shared else [(label,) for label in labels]:
        spread, each = posterior.spread(classes[0]), streams.child(str(classes)).split(states)
        dof = np.repeat(posterior.dof[classes[0], :, 0], len(states))
        # One point more a class, which places its mean.
        white = each.normal(len(classes) * (points + 1), spread.sources)
        white = _stretched(white, each.child("covariance"), dof, posterior.structure == "general")
        white = white.reshape(len(streams), len(states), len(classes), points + 1, -1)
        for place, label in enumerate(classes):
            shift = (
                white[:, :, place, :1] * np.sqrt(posterior.mean_variance[label])[..., None, None]
            )
            centred = spread.colour(white[:, :, place, 1:] + shift)
            drawn.append(centred + posterior.mean[label][:, :, None])
    return drawn


def _stretched(white: Floats, streams: Streams, dof: Floats, general: bool) -> Floats:
    """Give one random covariance to all the points of each member."""
    _, points, size = white.shape
    if not general:
        return white * stretches(streams, dof)[:, None, None]
    if size <= points:
        return white @ matrix_stretches(streams, dof, size)
    # The result is matrix t, whose law is the same with the smaller matrix on the other side.
    return matrix_stretches(streams, dof, points).mT @ white
