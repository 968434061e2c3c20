"""Held-out mistakes of LDA on whitened samples. Each kernel marks the sets that it is unsure of."""

from functools import partial

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints, kernel

_fused = partial(kernel, fastmath={"contract"})
_summing = partial(kernel, fastmath={"contract", "reassoc"})
# Generous multiples of the rounding error of one operation.
_DOUBLE_ERROR = 1e-9
_SINGLE_ERROR = 1e-6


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
        for own in range(2):
            for j in range(d):
                means[own, j] /= sizes[own]
                size += means[own, j] ** 2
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
    z: Floats, labels: Bools, repeats: Ints, weights: Floats, offsets: Floats, scales: Floats
) -> tuple[Ints, Bools]:
    """In single precision: mistakes and tests, (2, 2, trials), and the sets left for a refit.

    `repeats` says how often each point is in each set. A set is left if its scatter is singular,
    or if a held-out score is within the rounding error that its conditioning allows.
    """
    trials, n, d = z.shape
    sets = repeats.shape[2]
    totals, unsure = np.zeros((2, 2, trials), np.int64), np.empty((trials, sets), np.bool_)
    score, closest = np.empty(sets, np.float32), np.empty(sets, np.float32)
    called1, tests = np.empty((2, sets), np.int32), np.empty((2, sets), np.int32)
    for t in range(trials):
        called1[:], tests[:], closest[:] = 0, 0, np.inf
        for i in range(n):
            _scores(z, weights, offsets, t, i, score)
            label = np.uint8(labels[t, i])
            for s in range(sets):
                out = repeats[t, i, s] == 0
                tests[label, s] += np.int32(out)
                called1[label, s] += np.int32(out & (score[s] > 0))
                distance = abs(score[s]) if out else np.float32(np.inf)
                closest[s] = distance if distance < closest[s] else closest[s]
        _rounding_errors(z[t], weights[t], scales[t], score)
        for s in range(sets):
            sure = closest[s] > score[s]
            unsure[t, s] = not sure
            totals[0, 0, t] += sure * called1[0, s]
            totals[0, 1, t] += sure * (tests[1, s] - called1[1, s])
            totals[1, 0, t] += sure * tests[0, s]
            totals[1, 1, t] += sure * tests[1, s]
    return totals, unsure


@partial(kernel, fastmath={"contract"}, inline="always")
def _scores(z: Floats, weights: Floats, offsets: Floats, t: int, i: int, score: Floats) -> None:
    d, sets = weights.shape[1:]
    for s in range(sets):
        score[s] = offsets[t, s]
    for j in range(0, d - 3, 4):
        z0, z1, z2, z3 = z[t, i, j], z[t, i, j + 1], z[t, i, j + 2], z[t, i, j + 3]
        for s in range(sets):
            half = score[s] + z0 * weights[t, j, s] + z1 * weights[t, j + 1, s]
            score[s] = half + z2 * weights[t, j + 2, s] + z3 * weights[t, j + 3, s]
    for j in range(d - d % 4, d):
        z0 = z[t, i, j]
        for s in range(sets):
            score[s] += z0 * weights[t, j, s]


@_summing
def _rounding_errors(z: Floats, weights: Floats, scales: Floats, errors: Floats) -> None:
    """How far each set's scores may be off: infinitely, where a feature was dropped."""
    reach = np.float32(0)
    for i in range(len(z)):
        length = np.float32(0)
        for j in range(z.shape[1]):
            length += z[i, j] * z[i, j]
        reach = max(reach, length)
    reach = np.sqrt(reach)
    unit = np.float32(_SINGLE_ERROR * reach * max(reach, 1))
    errors[:] = 0
    lengths = np.zeros(len(errors), np.float32)
    for j in range(len(weights)):
        for s in range(len(errors)):
            errors[s] += scales[j, s] * scales[j, s] if scales[j, s] else np.float32(np.inf)
            lengths[s] += weights[j, s] * weights[j, s]
    for s in range(len(errors)):
        errors[s] *= unit * (np.sqrt(lengths[s]) + reach)
