"""Solving with a correlation matrix that is shrunk towards the identity.

Let the rows of Z be a set's points less their class's mean, scaled so that the correlation matrix
is R = ZᵀZ. With more features than points, the smaller G = ZZᵀ serves: it has the same norm, and
(λI + (1 − λ)R)⁻¹ = (I − (1 − λ)Zᵀ(λI + (1 − λ)G)⁻¹Z)/λ.
"""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, fused, summing

AUTO = -1.0
_LEAST = 1e-6  # shrinkage; with none, the matrix may be singular
_PANEL = 256  # columns of Z, which stay in the cache while all their products are summed


@summing
def solve_shrunken(
    points: Floats,
    labels: Ints,
    weights: Ints,
    means: Floats,
    scales: Floats,
    shrinkage: float,
    vectors: Floats,
) -> None:
    """Multiply one set's `vectors`, (count, d), by the inverse of its shrunken R, in place.

    `scales` are the reciprocal roots of the features' squares within classes. A feature whose
    scale is 0 is left alone.
    """
    used, d, members, total = np.empty(len(scales), np.uint32), 0, 0, 0.0
    for j in range(len(scales)):
        used[d] = j
        d += scales[j] > 0
    for weight in weights:
        members, total = members + (weight > 0), total + weight
    is_wide = d > members
    size, length = (members, d) if is_wide else (d, members)
    z = np.empty((size + -size % 3, length))  # Z or Zᵀ, whichever has fewer rows
    fourth, row = 0.0, 0
    for i in range(len(points)):
        if weights[i]:
            point, mean, root, norm = points[i], means[labels[i]], np.sqrt(1.0 * weights[i]), 0.0
            for j in range(d):
                value = (point[used[j]] - mean[used[j]]) * scales[used[j]] * root
                z[(row, j) if is_wide else (j, row)] = value
                norm += value * value
            fourth, row = fourth + norm * norm / weights[i], row + 1
    z[size:] = 0
    matrix = _products(z)

    if shrinkage == AUTO:
        trace = squares = 0.0
        for a in range(size):
            trace, squares = trace + matrix[a, a], squares + matrix[a, a] * matrix[a, a]
            for b in range(a):
                squares += 2 * matrix[a, b] * matrix[a, b]
        # Ledoit and Wolf (2004), Lemmas 3.3 and 3.4: the noise in R, over its distance from I.
        noise, distance = fourth - squares / total, squares - trace
        shrinkage = noise / distance if distance > max(noise, 0.0) else 1.0
    shrinkage = max(shrinkage, _LEAST)
    _factor(matrix, size, shrinkage)

    own = np.empty(d)
    for vector in vectors:
        for j in range(d):
            own[j] = vector[used[j]]
        if is_wide:
            _solve_wide(matrix, z[:size], shrinkage, own)
        else:
            _solve(matrix, own)
        for j in range(d):
            vector[used[j]] = own[j]


@fused
def solve_each(
    features: Floats,
    labels: Ints,
    weights: Ints,
    means: Floats,
    scales: Floats,
    shrinkage: float,
    vectors: Floats,
) -> None:
    """`solve_shrunken` for every set. The `weights` are (trials, sets, n)."""
    for t in range(len(features)):
        for s in range(weights.shape[1]):
            own = weights[t, s], means[t, s], scales[t, s]
            solve_shrunken(features[t], labels[t], *own, shrinkage, vectors[t, s])


@summing
def _products(z: Floats) -> Floats:
    """The lower triangle of z·zᵀ. Three rows by three keep nine sums in registers."""
    size, length = z.shape
    sums = np.empty((size, size))
    sums[:] = 0
    for start in range(0, length, _PANEL):
        for a in range(0, size, 3):
            for b in range(0, a + 1, 3):
                s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = 0.0
                for j in range(np.uint64(start), np.uint64(min(start + _PANEL, length))):
                    u0, u1, u2 = z[a, j], z[a + 1, j], z[a + 2, j]
                    v0, v1, v2 = z[b, j], z[b + 1, j], z[b + 2, j]
                    s00, s01, s02 = s00 + u0 * v0, s01 + u0 * v1, s02 + u0 * v2
                    s10, s11, s12 = s10 + u1 * v0, s11 + u1 * v1, s12 + u1 * v2
                    s20, s21, s22 = s20 + u2 * v0, s21 + u2 * v1, s22 + u2 * v2
                for k, each in enumerate((s00, s01, s02, s10, s11, s12, s20, s21, s22)):
                    sums[a + k // 3, b + k % 3] += each
    return sums


@summing
def _factor(matrix: Floats, size: int, shrinkage: float) -> None:
    """Cholesky's factor of the shrunken matrix, in place, with reciprocals on its diagonal."""
    for a in range(size):
        for b in range(a + 1):
            rest = (1 - shrinkage) * matrix[a, b] + shrinkage * (a == b)
            for k in range(b):
                rest -= matrix[a, k] * matrix[b, k]
            matrix[a, b] = rest * matrix[b, b] if b < a else 1 / np.sqrt(rest)


@summing
def _solve_wide(lower: Floats, z: Floats, shrinkage: float, vector: Floats) -> None:
    terms = np.empty(len(z))
    for a in range(len(z)):
        along = 0.0
        for j in range(len(vector)):
            along += z[a, j] * vector[j]
        terms[a] = (1 - shrinkage) * along
    _solve(lower, terms)
    for a in range(len(z)):
        for j in range(len(vector)):
            vector[j] -= terms[a] * z[a, j]
    for j in range(len(vector)):
        vector[j] /= shrinkage


@fused
def _solve(lower: Floats, vector: Floats) -> None:
    for a in range(len(vector)):
        for k in range(a):
            vector[a] -= lower[a, k] * vector[k]
        vector[a] *= lower[a, a]
    for a in range(len(vector) - 1, -1, -1):
        vector[a] *= lower[a, a]
        for k in range(a):
            vector[k] -= lower[a, k] * vector[a]
