"""Pieces of the linear discriminant, in the layout of `LaneMoments`."""

import numpy as np

from simlab.science.numerics.arrays import Floats, fused, kernel

# Numbers that agree to this share of their size are equal but for rounding.
BLUR = 1e-13


@kernel
def mean_gaps(means: Floats) -> Floats:
    """mean₁ − mean₀, (groups, d, lanes)."""
    _, groups, d, lanes = means.shape
    gaps = np.empty((groups, d, lanes))
    for g in range(groups):
        for j in range(d):
            for s in range(lanes):
                zero, one = means[0, g, j, s], means[1, g, j, s]
                gaps[g, j, s] = (one - zero) * (abs(one - zero) > BLUR * abs(one))
    return gaps


@fused
def midway_offsets(weights: Floats, means: Floats) -> Floats:
    """−weights · (mean₀ + mean₁)/2, less a hair, so that a blurred tie goes to class 0."""
    groups, d, lanes = weights.shape
    offsets = np.zeros((groups, lanes))
    for g in range(groups):
        for j in range(d):
            for s in range(lanes):
                zero, one = (
                    weights[g, j, s] * means[0, g, j, s],
                    weights[g, j, s] * means[1, g, j, s],
                )
                offsets[g, s] -= (zero + one) / 2 + BLUR * (abs(zero) + abs(one))
    return offsets


@fused
def density_terms(precision: Floats, means: Floats) -> tuple[Floats, Floats]:
    """precision · mean, (groups, d, lanes), and meanᵀ · precision · mean, (groups, lanes)."""
    groups, d, lanes = means.shape
    weights, lengths = np.zeros(means.shape), np.zeros((groups, lanes))
    for g in range(groups):
        for j in range(d):
            for k in range(d):
                entry = max(j, k) * (max(j, k) + 1) // 2 + min(j, k)
                for s in range(lanes):
                    weights[g, j, s] += precision[g, entry, s] * means[g, k, s]
            for s in range(lanes):
                lengths[g, s] += weights[g, j, s] * means[g, j, s]
    return weights, lengths
