"""The log odds of LDA on training sets that have fewer points than features.

The pseudo-inverse then needs only the points' inner products. Let the rows of B be each member of
a set less its class's first member, its origin. The scatter is BᵀMB, for an M that follows from the
weights, and its pseudo-inverse is BᵀG⁻¹M⁻¹G⁻¹B with G = BBᵀ.
"""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, fused
from simlab.science.numerics.cholesky_kernels import factor, solve

_ROUNDING = 1e-13  # a generous multiple of the error of one operation
_WORST_CONDITION = 1e7
_LEAST_WEIGHTS = 1e-9  # any less may be what rounding has left of 0


@fused
def log_odds(products: Floats, labels: Bools, weights: Ints, odds: Floats) -> tuple[Floats, Bools]:
    """(trials, n, sets) log odds, and the sets that are left for a refit, (trials, sets).

    `products` is (trials, n, n). `odds`, (2, n + 1), is what a class of each size adds.
    """
    trials, n, sets = weights.shape
    values, unsure = np.empty((trials, n, sets)), np.empty((trials, sets), np.bool_)
    for t in range(trials):
        inner, own, times = products[t], labels[t].view(np.uint8), weights[t]
        members, origins, rows, sizes = _members(own, times)
        lower, scales = _gram(inner, members, origins, rows), np.empty((1, rows.max(), sets))
        ranks = factor(lower, rows.astype(np.float64).reshape(1, sets), scales)
        shares, mixture = np.empty((n, sets)), np.zeros((n, sets))
        for i in range(n):
            for s in range(sets):
                shares[i, s] = times[i, s] / max(sizes[own[i], s], 1)
        along_gap = (inner * (2.0 * own - 1)) @ shares

        terms = np.zeros(scales.shape)
        for s in range(sets):
            for a in range(rows[s]):
                terms[0, a, s] = along_gap[members[s, a], s] - along_gap[origins[s, a], s]
        solve(lower, scales, terms)
        _divide_by_weights(terms[0], own, times, members, origins, rows)
        solve(lower, scales, terms)
        for s in range(sets):
            for a in range(rows[s]):
                mixture[members[s, a], s] = terms[0, a, s]
                mixture[origins[s, a], s] -= terms[0, a, s]

        scores, longest = inner @ mixture, np.diag(inner).max()
        for s in range(sets):
            condition = midway = size = 0.0
            for a in range(rows[s]):
                condition += longest * scales[0, a, s] ** 2
            for i in range(n):
                midway, size = midway + shares[i, s] * scores[i, s] / 2, size + abs(mixture[i, s])
            (n0, n1), nearest = sizes[:, s], np.inf
            freedom, prior = max(n0 + n1 - 2, 1), odds[0, n0] + odds[1, n1]
            for i in range(n):
                values[t, i, s] = freedom * (scores[i, s] - midway) + prior
                nearest = min(nearest, abs(values[t, i, s]))
            is_regular = ranks[0, s] == rows[s] and condition < _WORST_CONDITION and n0 * n1 > 0
            error = _ROUNDING * condition * freedom * size * longest
            has_weights = size * longest > _LEAST_WEIGHTS
            unsure[t, s] = not (is_regular and has_weights and nearest > error)
    return values, unsure


@fused
def _members(labels: Ints, weights: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The two points of each row of B, (sets, n); the count of rows; and the class sizes."""
    n, sets = weights.shape
    members, origins = np.zeros((sets, n), np.uint32), np.zeros((sets, n), np.uint32)
    rows, sizes, first = (
        np.zeros(sets, np.int64),
        np.zeros((2, sets), np.int64),
        np.zeros(2, np.uint32),
    )
    for s in range(sets):
        for i in range(n):
            label = labels[i]
            first[label] = first[label] if sizes[label, s] else i
            members[s, rows[s]], origins[s, rows[s]] = i, first[label]
            rows[s] += (weights[i, s] > 0) & (sizes[label, s] > 0)
            sizes[label, s] += weights[i, s]
    return members, origins, rows, sizes


@fused
def _gram(inner: Floats, members: Ints, origins: Ints, rows: Ints) -> Floats:
    """G, with a lane for each set. Zeros fill it up where a set has fewer rows than another."""
    lower = np.zeros((1, rows.max() * (rows.max() + 1) // 2, len(rows)))
    for s in range(len(rows)):
        entry = np.uint64(0)
        for a in range(rows[s]):
            i, o = members[s, a], origins[s, a]
            for b in range(a + 1):
                j, p = members[s, b], origins[s, b]
                lower[0, entry, s] = (inner[i, j] - inner[i, p]) - (inner[o, j] - inner[o, p])
                entry += np.uint64(1)
    return lower


@fused
def _divide_by_weights(
    terms: Floats, labels: Ints, weights: Ints, members: Ints, origins: Ints, rows: Ints
) -> None:
    """Multiply by M⁻¹: 1/weight on its diagonal, plus 1/(the origin's weight) within a class."""
    totals = np.empty(2)
    for s in range(len(rows)):
        totals[:] = 0
        for a in range(rows[s]):
            totals[labels[members[s, a]]] += terms[a, s]
        for a in range(rows[s]):
            i, o = members[s, a], origins[s, a]
            terms[a, s] = terms[a, s] / weights[i, s] + totals[labels[i]] / weights[o, s]
