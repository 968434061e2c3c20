"""Logistic regression with a lasso penalty, by coordinate descent within Newton's method.

The method is that of Friedman, Hastie and Tibshirani (2010). Arrays are as in `newton_kernels`.
"""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, kernel, summing

_MOST_STEPS, _MOST_SWEEPS = 200, 2000


@kernel
def improve_logistic(
    signed: Floats, weights: Ints, wanted: Bools, ridge: Floats, lasso: Floats, fits: Floats
) -> None:
    for t in range(len(signed)):
        signs = signed[t, :, -1].copy()
        columns = signed[t].T.copy() * signs
        for s in np.flatnonzero(wanted[t]):
            copies = weights[t, :, s].astype(np.float64)
            _descend(columns, signs, copies, ridge[t, s], lasso[t, s], fits[t, s])


@summing
def _descend(
    columns: Floats, signs: Floats, copies: Floats, ridge: Floats, lasso: Floats, beta: Floats
) -> None:
    p, n = columns.shape
    pulls, curvatures, scores = np.empty((3, n))
    accepted, least = beta.copy(), np.inf
    for _ in range(_MOST_STEPS):
        scores[:], loss = beta[-1], 0.0
        for j in range(p - 1):
            if beta[j]:
                loss += ridge[j] * beta[j] ** 2 / 2 + lasso[j] * abs(beta[j])
                for i in range(n):
                    scores[i] += beta[j] * columns[j, i]
        for i in range(n):
            margin = signs[i] * scores[i]
            e = np.exp(-min(abs(margin), 700.0))
            loss += copies[i] * (max(-margin, 0.0) + np.log1p(e))
            pulls[i] = copies[i] * signs[i] * (e if margin > 0 else 1.0) / (1 + e)
            curvatures[i] = copies[i] * e / (1 + e) ** 2
        if not loss <= least * (1 + 1e-12):  # too far: go back half of the way
            for j in range(p):
                beta[j] = (beta[j] + accepted[j]) / 2
            continue
        accepted[:], least = beta, loss
        if _improve(columns, pulls, curvatures, ridge, lasso, beta) < 1e-15 * loss:
            break


@summing
def _improve(
    columns: Floats, pulls: Floats, curvatures: Floats, ridge: Floats, lasso: Floats, beta: Floats
) -> float:
    """Move `beta` towards the minimum of the loss's quadratic model. Returns the first gain."""
    p, n = columns.shape
    active, centres, heights = np.empty(p, np.int64), np.empty(p), np.empty(p)
    total, count = curvatures.sum(), 0
    shift = pulls.sum() / total
    beta[-1] += shift
    for i in range(n):
        pulls[i] -= shift * curvatures[i]
    for j in range(p - 1):
        slope = 0.0
        for i in range(n):
            slope += pulls[i] * columns[j, i]
        if beta[j] or abs(slope) > lasso[j]:
            # About its weighted mean, a feature does not disturb the intercept.
            centre = height = 0.0
            for i in range(n):
                centre += curvatures[i] * columns[j, i]
            for i in range(n):
                height += curvatures[i] * (columns[j, i] - centre / total) ** 2
            active[count], centres[j], heights[j] = j, centre / total, height
            count += 1
    first_gain = shift * shift * total
    for sweep in range(_MOST_SWEEPS):
        gain = 0.0
        for j in active[:count]:
            slope = heights[j] * beta[j]
            for i in range(n):
                slope += pulls[i] * columns[j, i]
            best = np.sign(slope) * max(abs(slope) - lasso[j], 0.0) / (heights[j] + ridge[j])
            if best != beta[j]:
                change, beta[j], centre = best - beta[j], best, centres[j]
                beta[-1] -= change * centre
                gain += change * change * (heights[j] + ridge[j])
                for i in range(n):
                    pulls[i] -= change * curvatures[i] * (columns[j, i] - centre)
        first_gain += gain * (sweep == 0)
        if gain <= 1e-4 * first_gain:
            break
    return first_gain
