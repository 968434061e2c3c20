"""Class sizes, means and scatter matrices, written into the arrays of a `LaneMoments`."""

from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, fused, fused_inline, kernel, summing
from simlab.science.numerics.vector_memory import load, load_part, store
from simlab.science.numerics.vectors import WIDTH, cast

# A variance this far below the sum of squares that it came from is rounding error.
_CANCELLED = 1e-13
_LOST = 100 * _CANCELLED


@fused
def set_by_set(
    x: Floats, labels: Bools, weights: Ints, counts: Floats, means: Floats, scatter: Floats
) -> None:
    """For a few sets a trial. There is one group, with a lane for each set of each trial."""
    trials, n, sets = weights.shape
    d, matrices = x.shape[2], len(scatter)
    z, weight = np.zeros((n, -(-d // WIDTH) * WIDTH)), np.empty(n + 1)
    members, spare = np.empty(n + 1, np.uint32), np.empty((2, WIDTH))
    for t in range(trials):
        for s in range(sets):
            lane, held = t * sets + s, np.uint64(0)
            for label in range(2):
                first, size = held, 0
                for i in range(n):
                    times = (labels[t, i] == label) * np.int64(weights[t, i, s])
                    members[held], weight[held] = i, times
                    held, size = held + np.uint64(times > 0), size + times
                counts[0, label, 0, lane], counts[1, label, 0, lane] = size, held - first
                for j in range(0, d, WIDTH):
                    mean = cast(0, np.float64)
                    if size:
                        # About a point of the class, the mean of a constant feature is exact.
                        origin = load_part(x, (t, members[first], j), 0)
                        for m in range(first, held):
                            mean += weight[m] * (load_part(x, (t, members[m], j), 0) - origin)
                        mean = origin + mean / size
                    store(spare, 0, mean)
                    for k in range(min(WIDTH, d - j)):
                        means[label, 0, j + k, lane] = spare[0, k]
                    for m in range(first, held if matrices else first):
                        store(z, (m, j), load_part(x, (t, members[m], j), 0) - mean)
                if matrices == 2:
                    _products(z, weight, first, held, d, spare, scatter[label, 0], lane)
            if matrices == 1:
                _products(z, weight, np.uint64(0), held, d, spare, scatter[0, 0], lane)


@fused_inline
def _products(
    z: Floats, weight: Floats, first: Any, last: Any, d: int, spare: Floats, out: Floats, lane: int
) -> None:
    """Two rows of the triangle at a time, so that neither sum waits for its own last step."""
    for j in range(0, d, 2):
        for start in range(0, j + 1, WIDTH):
            upper = lower = cast(0, np.float64)
            for m in range(first, last):
                weighted = weight[m] * load(z, (m, start))
                upper += weighted * z[m, np.uint64(j)]
                lower += weighted * z[m, np.uint64(j + 1)]
            store(spare, 0, upper)
            store(spare, 1, lower)
            for row in range(j, min(j + 2, d)):
                at = (row * (row + 1) >> 1) + start
                for k in range(min(WIDTH, row + 1 - start)):
                    out[np.uint64(at + k), lane] = spare[row - j, k]


@kernel
def across_sets(
    x: Floats, labels: Bools, weights: Ints, counts: Floats, means: Floats, scatter: Floats
) -> None:
    """For many sets a trial. Each trial is a group, and each of its sets a lane.

    Every moment is a matrix product of the weights with a table that has a row for each point:
    the point about an origin in its own class, or the products of its coordinates.
    """
    trials, n, sets = weights.shape
    d, matrices = x.shape[2], len(scatter)
    z, products = np.ones((n, d + 1)), np.empty((n, scatter.shape[2]))
    w, sums = np.empty((n, sets)), np.empty((2, d + 1, sets))
    origins, bounds = np.zeros((2, d)), np.zeros(3, np.int64)
    for t in range(trials):
        for label in range(2):
            _find_origin(x[t], labels[t], label, origins[label])
            place, distinct = bounds[label], counts[1, label, t]
            distinct[:] = 0
            for i in range(n):
                if labels[t, i] == label:
                    for j in range(d):
                        z[place, j] = x[t, i, j] - origins[label, j]
                    for s in range(sets):
                        w[place, s] = weights[t, i, s]
                        distinct[s] += weights[t, i, s] > 0
                    place += 1
            bounds[label + 1] = place
            _weighted_sums(z, w, bounds[label], place, sums[label])
            for s in range(sets):
                counts[0, label, t, s] = sums[label, d, s]
            for j in range(d):
                for s in range(sets):
                    size = max(sums[label, d, s], 1.0)
                    means[label, t, j, s] = sums[label, j, s] / size
        if matrices:
            _pack_products(z, products)
        for m in range(matrices):
            classes = range(m, m + 3 - matrices)
            _weighted_sums(products, w, bounds[m], bounds[classes.stop], scatter[m, t])
            for label in classes:
                _centre(scatter[m, t], sums[label], means[label, t])
        for label in range(2):
            for j in range(d):
                origin = origins[label, j]
                for s in range(sets):
                    means[label, t, j, s] += origin * (sums[label, d, s] > 0)


@kernel
def _pack_products(z: Floats, products: Floats) -> None:
    for i in range(len(z)):
        row = np.uint64(0)
        for j in range(z.shape[1] - 1):
            for k in range(j + 1):
                products[i, row] = z[i, j] * z[i, k]
                row += np.uint64(1)


@summing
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


@kernel
def _weighted_sums(table: Floats, w: Floats, first: int, last: int, out: Floats) -> None:
    if first == last:
        out[:] = 0
    else:
        np.dot(table[first:last].T, w[first:last], out)


@fused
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
            scatter[row, s] = rest if rest > _CANCELLED * scatter[row, s] else 0.0
        row += 1


@kernel
def restore_zeros(x: Floats, sets: int, means: Floats) -> None:
    """A mean far below a feature's least nonzero value is 0 but for rounding, and may be a tie."""
    trials, n, d = x.shape
    for t in range(trials):
        group, first = divmod(t * sets, means.shape[3])
        for j in range(d):
            # Few means are even far below the first nonzero value, which is quicker to find.
            i = 0
            while i < n - 1 and x[t, i, j] == 0:
                i += 1
            floor, is_least = _LOST * abs(x[t, i, j]) if n else 0.0, False
            for label in range(2):
                for s in range(np.uint64(first), np.uint64(first + sets)):
                    size = abs(means[label, group, j, s])
                    if 0 < size <= floor and not is_least:
                        for value in x[t, :, j]:
                            floor = min(floor, _LOST * abs(value)) if value else floor
                        is_least = True
                    if size <= floor:
                        means[label, group, j, s] = 0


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
