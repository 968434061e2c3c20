"""Held-out mistakes of LDA on whitened samples. Each kernel marks the sets that it is unsure of."""

from functools import partial

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints, kernel

_fused = partial(kernel, fastmath={"contract"})
_summing = partial(kernel, fastmath={"contract", "reassoc"})
# Generous multiples of the rounding error of one operation.
_DOUBLE_ERROR = 1e-9
_SINGLE_ERROR = 1e-6
_UNBOUNDED = np.float32(1e30)


@_fused
def whiten(x: Floats, means: Floats, lower: Floats, scales: Floats) -> Floats:
    """L⁻¹·(x − the midpoint of the means). The other arguments have a lane for each trial."""
    trials, n, d = x.shape
    out, z = np.empty(x.shape), np.empty((d, n))
    for t in range(trials):
        entry = 0
        for j in range(d):
            middle, scale = (means[0, 0, j, t] + means[1, 0, j, t]) / 2, scales[0, j, t]
            for i in range(n):
                z[j, i] = x[t, i, j] - middle
            for k in range(j):
                share = lower[0, entry + k, t]
                for i in range(n):
                    z[j, i] -= share * z[k, i]
            entry += j + 1
            for i in range(n):
                z[j, i] *= scale
                out[t, i, j] = z[j, i]
    return out


@_summing
def leave_one_out(
    z: Floats, labels: Bools, odds: Floats, variance: float
) -> tuple[Ints, Ints, Bools]:
    """Mistakes and tests, each (2, trials), and the points left for a refit, (trials, n).

    `odds` is (2, trials): the log odds without a point of each class. The covariance is `variance`
    times the identity or, if that is 0, estimated: the scatter is then the identity, and leaving a
    point out takes away one outer product (Sherman and Morrison 1950).
    """
    trials, n, d = z.shape
    wrong, tested = np.zeros((2, trials), np.int64), np.zeros((2, trials), np.int64)
    unsure, means, sizes = np.ones((trials, n), np.bool_), np.empty((2, d)), np.empty(2)
    for t in range(trials):
        means[:], sizes[:] = 0, 0
        for i in range(n):
            own = np.uint8(labels[t, i])
            sizes[own] += 1
            for j in range(d):
                means[own, j] += z[t, i, j]
        if sizes.min() < 2:
            continue
        size = 0.0
        for label in range(2):
            for j in range(d):
                means[label, j] /= sizes[label]
                size += means[label, j] ** 2
        for i in range(n):
            own, other = np.uint8(labels[t, i]), np.uint8(not labels[t, i])
            near, far, cross = 0.0, 0.0, 0.0
            for j in range(d):
                a, b = z[t, i, j] - means[own, j], z[t, i, j] - means[other, j]
                near, far, cross = near + a * a, far + b * b, cross + a * b
            stretch = sizes[own] / (sizes[own] - 1)
            left = 1.0 if variance else 1 - stretch * near
            scale = 1 / variance if variance else n - 3.0
            near = stretch**2 * near / left
            far += 0.0 if variance else stretch * cross**2 / left
            score = scale * (far - near) / 2 * (1 if own else -1) + odds[own, t]
            if left > 1e-5 and abs(score) > _DOUBLE_ERROR * scale * (near + far + size):
                unsure[t, i] = False
                tested[own, t] += 1
                wrong[own, t] += (score > 0) != labels[t, i]
    return wrong, tested, unsure


@_fused
def held_out(
    z: Floats, labels: Bools, repeats: Ints, weights: Floats, offsets: Floats, errors: Floats
) -> tuple[Floats, Bools]:
    """Each set's mistakes in each class, (2, trials, sets), and the sets left for a refit.

    `repeats` says how often each point is in each set. A set is left unless every held-out score
    is further from 0 than its bound in `errors`.
    """
    trials, n, sets = repeats.shape
    d = z.shape[2]
    wrong, doubts = np.zeros((2, trials, sets), np.float32), np.zeros((trials, sets), np.float32)
    score = np.empty(sets, np.float32)
    for t in range(trials):
        for i in range(n):
            for s in range(sets):
                score[s] = offsets[t, s]
            for start in range(0, d - 4, 5):
                j0, j1, j2, j3, j4 = _five_from(start)
                z0, z1, z2, z3, z4 = z[t, i, j0], z[t, i, j1], z[t, i, j2], z[t, i, j3], z[t, i, j4]
                for s in range(sets):
                    part = score[s] + z0 * weights[t, j0, s] + z1 * weights[t, j1, s]
                    part = part + z2 * weights[t, j2, s] + z3 * weights[t, j3, s]
                    score[s] = part + z4 * weights[t, j4, s]
            for j in range(d - d % 5, d):
                z0 = z[t, i, j]
                for s in range(sets):
                    score[s] += z0 * weights[t, j, s]
            label, towards_error = np.uint8(labels[t, i]), np.float32(1 - 2 * labels[t, i])
            for s in range(sets):
                out, value = repeats[t, i, s] == 0, towards_error * score[s]
                wrong[label, t, s] += np.float32(out & (value > np.float32(0)))
                doubts[t, s] += np.float32(out & ~(abs(value) > errors[t, s]))
    return wrong, doubts > 0


@kernel
def _five_from(start: int) -> tuple[np.uint64, ...]:
    """Unsigned, which spares every access the test for a negative index."""
    u = np.uint64
    return u(start), u(start + 1), u(start + 2), u(start + 3), u(start + 4)


@_summing
def rounding_errors(z: Floats, weights: Floats, scales: Floats) -> Floats:
    """How far a set's scores may be off in single precision: any way, if its scatter is singular.

    The sum of the squared `scales` stands for the condition number of a whitened scatter.
    """
    trials, d, sets = weights.shape
    errors, lengths = np.zeros((trials, sets), np.float32), np.empty(sets, np.float32)
    growth = max(1.0, np.sqrt(z.shape[1]) / 8)  # of the error of a sum over the points
    for t in range(trials):
        reach = np.float32(0)
        for i in range(z.shape[1]):
            length = np.float32(0)
            for j in range(d):
                length += z[t, i, j] * z[t, i, j]
            reach = max(reach, length)
        reach = np.sqrt(reach)
        unit = np.float32(_SINGLE_ERROR * growth * reach * max(reach, 1))
        lengths[:] = 0
        for j in range(d):
            for s in range(sets):
                scale = scales[t, j, s]
                errors[t, s] += scale * scale + np.float32(scale == 0) * _UNBOUNDED
                lengths[s] += weights[t, j, s] * weights[t, j, s]
        for s in range(sets):
            errors[t, s] *= unit * (np.sqrt(lengths[s]) + reach)
    return errors


@_summing
def sure_totals(counts: Floats, unsure: Bools) -> Ints:
    """(2, trials): the sums of (2, trials, sets) over the sets that need no refit."""
    totals = np.empty(counts.shape[:2], np.int64)
    for label in range(2):
        for t in range(len(unsure)):
            total = np.int32(0)
            for s in range(unsure.shape[1]):
                total = np.int32(total + np.int32(counts[label, t, s]) * (not unsure[t, s]))
            totals[label, t] = total
    return totals
