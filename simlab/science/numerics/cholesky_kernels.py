"""Linear algebra on many small symmetric matrices at once, in the layout of `LaneMoments`.

A matrix is factored as L·Lᵀ. A feature that depends on earlier ones is dropped: its column of L is
zero, and so is its entry of `scales`, which otherwise holds the reciprocals of L's diagonal.
"""

from functools import partial

import numpy as np

from simlab.science.numerics.arrays import Floats, fused, kernel, summing

# A feature counts as dependent if earlier ones explain all but this share of its variance.
_DEPENDENT = 1e-10


@kernel
def _at(row: int, column: int) -> np.uint64:
    return np.uint64(row * (row + 1) // 2 + column)


@fused
def factor(lower: Floats, most: Floats, scales: Floats) -> Floats:
    """Factor in place, keeping `most` features at most, and return how many are kept."""
    groups, d, lanes = scales.shape
    ranks, least = np.zeros((groups, lanes)), np.empty(lanes)
    for g in range(groups):
        for j in range(d):
            pivot = _at(j, j)
            for s in range(lanes):
                least[s] = _DEPENDENT * lower[g, pivot, s]
            for i in range(j, d):
                entry = _at(i, j)
                for k in range(0, j - 1, 2):
                    a, b, p, q = _at(i, k), _at(j, k), _at(i, k + 1), _at(j, k + 1)
                    for s in range(lanes):
                        rest = lower[g, entry, s] - lower[g, a, s] * lower[g, b, s]
                        lower[g, entry, s] = rest - lower[g, p, s] * lower[g, q, s]
                if j % 2:
                    a, b = _at(i, j - 1), _at(j, j - 1)
                    for s in range(lanes):
                        lower[g, entry, s] -= lower[g, a, s] * lower[g, b, s]
                if i == j:
                    for s in range(lanes):
                        kept = (lower[g, pivot, s] > least[s]) & (ranks[g, s] < most[g, s])
                        scale = 1 / np.sqrt(lower[g, pivot, s])
                        scales[g, j, s] = scale if kept else 0.0
                        ranks[g, s] += kept
                for s in range(lanes):
                    lower[g, entry, s] *= scales[g, j, s]
    return ranks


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
