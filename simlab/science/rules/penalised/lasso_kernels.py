"""Logistic regression with a lasso penalty, by coordinate descent within Newton's method.

The method is that of Friedman, Hastie and Tibshirani (2010). Under a weak penalty a few points
carry all the curvature, and coordinate descent crawls. The active-set method of Osborne, Presnell
and Turlach (2000) then takes its place. Arrays are as in `newton_kernels`.
"""

from functools import partial

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, kernel, summing

_MOST_STEPS, _MOST_SWEEPS = 2000, 2000
_PATIENCE = 30  # steps, after which coordinate descent gives way
_WEAK = 2e-2  # a penalty, as a share of the length of its feature's column
_LEAST_PIVOT = 1e-13  # as a share of its place on the diagonal


@kernel
def improve_logistic(
    signed: Floats, weights: Ints, wanted: Bools, ridge: Floats, lasso: Floats, fits: Floats
) -> None:
    """A set stays `wanted` if its fit has not settled."""
    for t in range(len(signed)):
        signs = signed[t, :, -1].copy()
        columns = signed[t].T.copy() * signs
        lengths = np.empty(len(columns))
        for j in range(len(columns)):
            lengths[j] = np.sqrt(_dot(columns[j], columns[j], len(signs)))
        for s in np.flatnonzero(wanted[t]):
            copies = weights[t, :, s].astype(np.float64)
            penalty = ridge[t, s], lasso[t, s]
            wanted[t, s] = not _descend(columns, lengths, signs, copies, penalty, fits[t, s])


@summing
def _descend(
    columns: Floats,
    lengths: Floats,
    signs: Floats,
    copies: Floats,
    penalty: tuple[Floats, Floats],
    beta: Floats,
) -> bool:
    (p, n), (ridge, lasso), is_weak = columns.shape, penalty, False
    for j in range(p - 1):
        is_weak |= lasso[j] + np.sqrt(ridge[j]) < _WEAK * lengths[j]
    pulls, curvatures, scores = np.empty((3, n))
    accepted, least, before = beta.copy(), np.inf, np.inf
    for step in range(_MOST_STEPS):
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
        # Beside an outlier the scores cancel, and rounding puts a floor under the loss's changes.
        is_exact = is_weak or step >= _PATIENCE
        if not loss <= least * (1 + (1e-7 if is_exact else 1e-12)):  # too far: go half way back
            for j in range(p):
                beta[j] = (beta[j] + accepted[j]) / 2
            continue
        accepted[:], least = beta, loss
        total = curvatures.sum()
        shift = pulls.sum() / total
        beta[-1] += shift
        for i in range(n):
            pulls[i] -= shift * curvatures[i]
        gain, is_solved = shift * shift * total, False
        if is_exact:
            gain, is_solved = _exchange(columns, lengths, pulls, curvatures, penalty, beta, gain)
        if not is_solved:
            gain = _sweep(columns, pulls, curvatures, penalty, beta, gain)
        if gain < 1e-15 * loss or (is_solved and before <= gain < 1e-9 * loss):
            return True
        before = gain
    return False


@summing
def _sweep(
    columns: Floats,
    pulls: Floats,
    curvatures: Floats,
    penalty: tuple[Floats, Floats],
    beta: Floats,
    first_gain: float,
) -> float:
    """Move `beta` towards the minimum of the loss's quadratic model, adding to the first gain."""
    (p, n), (ridge, lasso) = columns.shape, penalty
    active, centres, heights = np.empty(p, np.int64), np.empty(p), np.empty(p)
    total, count = curvatures.sum(), 0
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


@summing
def _exchange(
    columns: Floats,
    lengths: Floats,
    pulls: Floats,
    curvatures: Floats,
    penalty: tuple[Floats, Floats],
    beta: Floats,
    gain: float,
) -> tuple[float, bool]:
    """Move `beta` to that very minimum, unless it has too many features. Adds to the gain.

    The active weights move together until one reaches 0 and leaves. Where none does, the feature
    that would gain most enters. `lower` is the Cholesky factor of the active weights' Hessian.
    """
    (p, n), (ridge, lasso), total = columns.shape, penalty, curvatures.sum()
    room, count = min(p - 1, 2 * n + 200), 0
    active, centres, sides = np.empty(room, np.int64), np.empty(p), np.empty(p)
    lower, step, moves = np.empty((room, room)), np.empty(room), np.empty(n)
    for j in range(p - 1):
        sides[j] = np.sign(beta[j])
        if beta[j]:
            if count == room:
                return gain, False
            active[count], count = j, count + 1
            centres[j] = _append(lower, columns, active[:count], curvatures, total, ridge[j], moves)
    for _ in range(20 * p):
        promise = 0.0
        for a in range(count):
            j = active[a]
            slope = _dot(pulls, columns[j], n) - ridge[j] * beta[j] - lasso[j] * sides[j]
            step[a] = (slope - _dot(lower[a], step, a)) / lower[a, a]
            promise += step[a] * step[a]
        share, leaving = 1.0, -1
        for a in range(count - 1, -1, -1):
            j, step[a] = active[a], step[a] / lower[a, a]
            for b in range(a):
                step[b] -= lower[a, b] * step[a]
            if lasso[j] and sides[j] * (beta[j] + share * step[a]) < 0:
                share, leaving = -beta[j] / step[a], a
        gain, moves[:] = gain + share * promise, 0
        for a in range(count):
            j, change = active[a], share * step[a]
            beta[j] += change
            beta[-1] -= change * centres[j]
            for i in range(n):
                moves[i] += change * (columns[j, i] - centres[j])
        for i in range(n):
            pulls[i] -= curvatures[i] * moves[i]
        if leaving >= 0:
            beta[active[leaving]] = sides[active[leaving]] = 0
            if share == 0:  # only rounding had let it in
                return gain, True
            count -= 1
            _delete(lower, active, leaving, count)
            continue
        entering, most, side = -1, 0.0, 0.0
        for j in range(p - 1):
            if not sides[j]:
                slope = _dot(pulls, columns[j], n)
                if abs(slope) - lasso[j] > most * lengths[j]:
                    entering, most, side = j, (abs(slope) - lasso[j]) / lengths[j], np.sign(slope)
        if entering < 0 or count == room:
            return gain, entering < 0
        j, active[count], sides[entering], count = entering, entering, side, count + 1
        centres[j] = _append(lower, columns, active[:count], curvatures, total, ridge[j], moves)
    return gain, False


@summing
def _append(
    lower: Floats,
    columns: Floats,
    active: Ints,
    curvatures: Floats,
    total: float,
    ridge: float,
    weighted: Floats,
) -> float:
    """Fill the row of the last active feature, and return its weighted mean."""
    n, last, column = len(curvatures), len(active) - 1, columns[active[-1]]
    centre, height, row = _dot(curvatures, column, n) / total, ridge, lower[last]
    for i in range(n):
        weighted[i] = curvatures[i] * (column[i] - centre)
        height += weighted[i] * (column[i] - centre)
    for a in range(last):
        row[a] = (_dot(weighted, columns[active[a]], n) - _dot(lower[a], row, a)) / lower[a, a]
    row[last] = np.sqrt(max(height - _dot(row, row, last), _LEAST_PIVOT * height))
    return centre


@kernel
def _delete(lower: Floats, active: Ints, place: int, left: int) -> None:
    """Close up the rows, and rotate the columns until the factor is triangular again."""
    for a in range(place, left):
        active[a] = active[a + 1]
        for b in range(a + 2):
            lower[a, b] = lower[a + 1, b]
    for a in range(place, left):
        length = np.hypot(lower[a, a], lower[a, a + 1])
        cos, sin = lower[a, a] / length, lower[a, a + 1] / length
        for b in range(a, left):
            x, y = lower[b, a], lower[b, a + 1]
            lower[b, a], lower[b, a + 1] = cos * x + sin * y, cos * y - sin * x


@partial(summing, forceinline=True)
def _dot(left: Floats, right: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total
