"""Class sizes, means and scatter matrices, written into the arrays of a `LaneMoments`."""

from functools import partial

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints, kernel

_fused = partial(kernel, fastmath={"contract"})
# These sum in an order of the compiler's choice, which follows the length of the sum alone.
_summing = partial(kernel, fastmath={"contract", "reassoc"})
# A variance this far below the sum of squares that it came from is rounding error.
_CANCELLED = 1e-13


@_summing
def set_by_set(
    x: Floats, labels: Bools, weights: Ints, counts: Floats, means: Floats, scatter: Floats
) -> None:
    """For a few sets a trial. There is one group, with a lane for each set of each trial."""
    trials, n, sets = weights.shape
    d, matrices = x.shape[2], len(scatter)
    z, weight, members = np.empty((d, n)), np.empty(n), np.empty(n, np.uint32)
    mean = np.empty(d)
    for t in range(trials):
        for s in range(sets):
            lane, held = t * sets + s, 0
            for label in range(2):
                first, size = held, 0.0
                for i in range(n):
                    if labels[t, i] == label and weights[t, i, s]:
                        members[held], weight[held] = i, weights[t, i, s]
                        size += weight[held]
                        held += 1
                counts[0, label, 0, lane], counts[1, label, 0, lane] = size, held - first
                mean[:] = 0
                if size:
                    # About a point of the class, the mean of a constant feature is exact.
                    origin = members[first]
                    for m in range(first, held):
                        i, times = members[m], weight[m]
                        for j in range(d):
                            mean[j] += times * (x[t, i, j] - x[t, origin, j])
                    for j in range(d):
                        mean[j] = x[t, origin, j] + mean[j] / size
                for j in range(d):
                    means[label, 0, j, lane] = mean[j]
                if matrices:
                    for m in range(first, held):
                        i, root = members[m], np.sqrt(weight[m])
                        for j in range(d):
                            z[j, m - first * (matrices - 1)] = root * (x[t, i, j] - mean[j])
                if matrices == 2:
                    _products(z, held - first, scatter[label, 0], lane)
            if matrices == 1:
                _products(z, held, scatter[0, 0], lane)


@_summing
def _products(z: Floats, points: int, out: Floats, lane: int) -> None:
    row = 0
    for j in range(len(z)):
        for k in range(j + 1):
            total = 0.0
            for m in range(points):
                total += z[j, m] * z[k, m]
            out[row, lane] = total
            row += 1


@kernel
def across_sets(
    x: Floats, labels: Bools, weights: Ints, counts: Floats, means: Floats, scatter: Floats
) -> None:
    """For many sets a trial. Each trial is a group, and each of its sets a lane.

    Every moment is a sum over points of a product of two rows of `z`, which holds each class's
    points about an origin of its own, and a row of ones.
    """
    trials, n, sets = weights.shape
    d, matrices = x.shape[2], len(scatter)
    z, w = np.zeros((d + 1, n + 6), x.dtype), np.zeros((n + 6, sets), x.dtype)
    origins, bounds = np.zeros((2, d), x.dtype), np.zeros(3, np.int64)
    sums = np.empty((2, d + 2 - d % 2, sets), x.dtype)
    with_ones, pairs = _row_pairs(d, sums.shape[1], scatter.shape[2])
    for t in range(trials):
        z[:] = 0
        for label in range(2):
            _find_origin(x[t], labels[t], label, origins[label])
            place, distinct = bounds[label], counts[1, label, t]
            distinct[:] = 0
            for i in range(n):
                if labels[t, i] == label:
                    for j in range(d):
                        z[j, place] = x[t, i, j] - origins[label, j]
                    z[d, place] = 1
                    for s in range(sets):
                        w[place, s] = weights[t, i, s]
                        distinct[s] += np.float32(weights[t, i, s] > 0)
                    place += 1
            bounds[label + 1] = -(-place // 4) * 4
            _weighted_sums(z, with_ones, w, bounds[label], bounds[label + 1], sums[label])
            for s in range(sets):
                counts[0, label, t, s] = sums[label, d, s]
            for j in range(d):
                for s in range(sets):
                    means[label, t, j, s] = sums[label, j, s] / max(
                        sums[label, d, s], np.float32(1)
                    )
        for m in range(matrices):
            classes = range(m, m + 3 - matrices)
            _weighted_sums(z, pairs, w, bounds[m], bounds[classes.stop], scatter[m, t])
            for label in classes:
                _centre(scatter[m, t], sums[label], means[label, t])
        for label in range(2):
            for j in range(d):
                origin = origins[label, j]
                for s in range(sets):
                    means[label, t, j, s] += origin * np.float32(sums[label, d, s] > 0)


@kernel
def _row_pairs(d: int, sum_rows: int, scatter_rows: int) -> tuple[Ints, Ints]:
    """The rows of `z` to multiply for the sums and sizes, and for the packed scatter."""
    with_ones, pairs = np.full((sum_rows, 2), d, np.uint32), np.zeros((scatter_rows, 2), np.uint32)
    for j in range(d):
        with_ones[j, 0] = j
    j = k = 0
    for row in range(min(scatter_rows, d * (d + 1) // 2)):
        pairs[row, 0], pairs[row, 1] = j, k
        j, k = (j + 1, 0) if k == j else (j, k + 1)
    return with_ones, pairs


@_summing
def _find_origin(x: Floats, labels: Bools, label: int, origin: Floats) -> None:
    """The class's point nearest its mean: sums about it lose few digits, and none on integers."""
    n, d = x.shape
    origin[:] = 0
    size, nearest, least = 0, 0, np.inf
    for i in range(n):
        if labels[i] == label:
            size += 1
            for j in range(d):
                origin[j] += x[i, j]
    for i in range(n):
        if labels[i] == label:
            distance = 0.0
            for j in range(d):
                distance += (size * x[i, j] - origin[j]) ** 2
            if distance < least:
                nearest, least = i, distance
    for j in range(d):
        origin[j] = x[nearest, j] if size else 0


@_fused
def _weighted_sums(z: Floats, pairs: Ints, w: Floats, first: int, last: int, out: Floats) -> None:
    """out[r] = Σ z[j, i] · z[k, i] · w[i] for (j, k) = pairs[r], two rows by four points."""
    for r in range(0, len(pairs), 2):
        j, k, p, q = pairs[r, 0], pairs[r, 1], pairs[r + 1, 0], pairs[r + 1, 1]
        for s in range(w.shape[1]):
            out[r, s] = out[r + 1, s] = 0
        for start in range(first, last, 4):
            i0, i1, i2, i3 = _four_from(start)
            a0, a1 = z[j, i0] * z[k, i0], z[j, i1] * z[k, i1]
            a2, a3 = z[j, i2] * z[k, i2], z[j, i3] * z[k, i3]
            b0, b1 = z[p, i0] * z[q, i0], z[p, i1] * z[q, i1]
            b2, b3 = z[p, i2] * z[q, i2], z[p, i3] * z[q, i3]
            for s in range(w.shape[1]):
                w0, w1, w2, w3 = w[i0, s], w[i1, s], w[i2, s], w[i3, s]
                out[r, s] = out[r, s] + a0 * w0 + a1 * w1 + a2 * w2 + a3 * w3
                out[r + 1, s] = out[r + 1, s] + b0 * w0 + b1 * w1 + b2 * w2 + b3 * w3


@kernel
def _four_from(start: int) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Unsigned, which spares every access the test for a negative index."""
    return np.uint64(start), np.uint64(start + 1), np.uint64(start + 2), np.uint64(start + 3)


@_fused
def _centre(scatter: Floats, sums: Floats, means: Floats) -> None:
    """Move sums of products from the origin to the mean."""
    row = 0
    for j in range(len(means)):
        for k in range(j):
            for s in range(means.shape[1]):
                scatter[row, s] -= sums[j, s] * means[k, s]
            row += 1
        for s in range(means.shape[1]):
            rest = scatter[row, s] - sums[j, s] * means[j, s]
            scatter[row, s] = rest * np.float32(rest > np.float32(_CANCELLED) * scatter[row, s])
        row += 1


@kernel
def unpack(triangles: Floats, d: int) -> Floats:
    """(groups, lanes, d, d) symmetric matrices from (groups, rows, lanes)."""
    groups, _, lanes = triangles.shape
    out = np.empty((groups, lanes, d, d))
    for g in range(groups):
        for s in range(lanes):
            row = np.uint64(0)
            for j in range(d):
                for k in range(j + 1):
                    out[g, s, j, k] = out[g, s, k, j] = triangles[g, row, s]
                    row += np.uint64(1)
    return out
