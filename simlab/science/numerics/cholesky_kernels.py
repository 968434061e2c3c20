"""Linear algebra on many small symmetric matrices at once, in the layout of `LaneMoments`.

A matrix is factored as L·Lᵀ. A feature that depends on earlier ones is dropped: its column of L is
zero, and so is its entry of `scales`, which otherwise holds the reciprocals of L's diagonal.
"""

from functools import partial
from math import sqrt

import numpy as np

from simlab.science.numerics.arrays import Floats, fused, fused_inline, inlined, summing
from simlab.science.numerics.vector_memory import load, load_part, store, store_part
from simlab.science.numerics.vectors import WIDTH, Vector, anywhere, cast, where

# A feature counts as dependent if earlier ones explain all but this share of its variance.
_DEPENDENT = 1e-10
# Below this share, it also does if rounding could account for what they leave.
_DOUBTFUL, _ROUNDING = 1e-4, 1e-14


@inlined
def _at(row: int, column: int) -> np.uint64:
    return np.uint64((row * (row + 1) >> 1) + column)


@fused
def factor(lower: Floats, most: Floats, scales: Floats) -> Floats:
    """Factor in place, keeping `most` features at most, and return how many are kept."""
    groups, d, lanes = scales.shape
    ranks, slopes = np.empty((groups, lanes)), np.empty((d, WIDTH), lower.dtype)
    for g in range(groups):
        for s in range(0, lanes, WIDTH):
            rank = cast(0, lower.dtype)
            room = cast(load_part(most, (g, s), 0), lower.dtype)
            for j in range(d):
                whole = load_part(lower, (g, _at(j, j), s), 0)
                pivot = _less_products(lower, g, s, j, j)
                kept = (pivot > _DEPENDENT * whole) * (room > rank)
                if anywhere(kept * (_DOUBTFUL * whole > pivot)):
                    noise = _ROUNDING * _cancelled(lower, scales, g, s, j, slopes)
                    kept *= pivot > min(noise, _DOUBTFUL * whole)
                scale, rank = where(kept, 1 / sqrt(pivot), 0), rank + kept
                store_part(scales, (g, j, s), scale)
                store_part(lower, (g, _at(j, j), s), pivot * scale)
                for i in range(j + 1, d):
                    store_part(lower, (g, _at(i, j), s), _less_products(lower, g, s, i, j) * scale)
            store_part(ranks, (g, s), cast(rank, np.float64))
    return ranks


@fused_inline
def _cancelled(lower: Floats, scales: Floats, g: int, s: int, j: int, slopes: Floats) -> Vector:
    """The summed variances of the terms in feature j's regression on the earlier features."""
    variances = cast(0, lower.dtype)
    for k in range(j - 1, -1, -1):
        slope = load_part(lower, (g, _at(j, k), s), 0)
        for i in range(k + 1, j):
            slope -= load_part(lower, (g, _at(i, k), s), 0) * load(slopes, i)
        slope *= load_part(scales, (g, k, s), 0)
        store(slopes, k, slope)
        for i in range(k + 1):
            term = slope * load_part(lower, (g, _at(k, i), s), 0)
            variances += term * term
    return variances


@fused_inline
def _less_products(lower: Floats, g: int, s: int, i: int, j: int) -> Vector:
    """An entry, less the products of its two rows of L so far."""
    own, other = _at(i, 0), _at(j, 0)
    rest = load_part(lower, (g, _at(i, j), s), None)
    for k in range(np.uint64(j)):
        rest -= load_part(lower, (g, own + k, s), None) * load_part(lower, (g, other + k, s), None)
    return rest


@fused
def solve(lower: Floats, scales: Floats, vectors: Floats) -> None:
    """Multiply `vectors`, (groups, d, lanes), by the inverse on the features that are kept."""
    groups, d, lanes = scales.shape
    for g in range(groups):
        for j in range(d):
            for k in range(j):
                entry = _at(j, k)
                for s in range(lanes):
                    vectors[g, j, s] -= lower[g, entry, s] * vectors[g, k, s]
            for s in range(lanes):
                vectors[g, j, s] *= scales[g, j, s]
        for j in range(d - 1, -1, -1):
            for s in range(lanes):
                vectors[g, j, s] *= scales[g, j, s]
            for k in range(j):
                entry = _at(j, k)
                for s in range(lanes):
                    vectors[g, k, s] -= lower[g, entry, s] * vectors[g, j, s]


@fused
def invert(lower: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """The inverse on the features that are kept, and the logarithm of its determinant."""
    groups, d, lanes = scales.shape
    inverse, log_determinant = np.zeros(lower.shape), np.zeros((groups, lanes))
    root, product = np.empty(lower.shape[1:]), np.empty(lanes)
    for g in range(groups):
        product[:] = 1
        for i in range(d):
            # Row i of L⁻¹, then its share of L⁻ᵀ·L⁻¹.
            for j in range(i + 1):
                entry = _at(i, j)
                root[entry] = i == j
                for k in range(j, i):
                    a, b = _at(i, k), _at(k, j)
                    for s in range(lanes):
                        root[entry, s] -= lower[g, a, s] * root[b, s]
                for s in range(lanes):
                    root[entry, s] *= scales[g, i, s]
                for k in range(j + 1):
                    a, b = _at(j, k), _at(i, k)
                    for s in range(lanes):
                        inverse[g, a, s] += root[entry, s] * root[b, s]
            for s in range(lanes):
                product[s] *= scales[g, i, s] if scales[g, i, s] else 1.0
            if i % 4 == 3 or i == d - 1:  # before the product can overflow
                for s in range(lanes):
                    log_determinant[g, s] += 2 * np.log(product[s])
                    product[s] = 1
    return inverse, log_determinant


@summing
def project(lower: Floats, scales: Floats, ranks: Floats, vectors: Floats) -> None:
    """Project `vectors` on the range of each singular matrix."""
    groups, d, lanes = scales.shape
    null, vector, own = np.empty((d, d)), np.empty(d), np.empty((d, d))
    for g in range(groups):
        for s in range(lanes):
            if ranks[g, s] == d:
                continue
            for j in range(d):
                vector[j] = vectors[g, j, s]
                for k in range(j):
                    own[j, k] = lower[g, _at(j, k), s]
            found = 0
            for dropped in range(d):
                if scales[g, dropped, s]:
                    continue
                # Solve Lᵀ·v = 0 with v = 1 at the dropped feature, and 0 at every later one.
                null[found] = 0
                null[found, dropped] = 1
                for j in range(dropped, 0, -1):
                    known = null[found, j]
                    for k in range(j):
                        null[found, k] -= own[j, k] * known
                    null[found, j - 1] *= scales[g, j - 1, s]
                for earlier in range(found):
                    _remove(null[found], null[earlier])
                _remove(vector, null[found])
                found += 1
            before = after = 0.0
            for j in range(d):
                before, after = max(before, abs(vectors[g, j, s])), max(after, abs(vector[j]))
            for j in range(d):  # where only rounding is left, it must not break the tie
                vectors[g, j, s] = vector[j] if after > 1e-14 * before else 0.0


@partial(summing, inline="always")
def _remove(vector: Floats, direction: Floats) -> None:
    along, length = 0.0, 0.0
    for j in range(len(vector)):
        along += vector[j] * direction[j]
        length += direction[j] * direction[j]
    along /= length
    for j in range(len(vector)):
        vector[j] -= along * direction[j]
