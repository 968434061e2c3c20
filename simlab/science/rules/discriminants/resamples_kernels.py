"""Held-out mistakes of LDA on many training sets of a whitened sample, in single precision.

WIDTH sets at a time go from their moments to their mistakes within the nearest cache. An array
whose last axis is WIDTH long holds a vector a row, with a place for each set. Points are in order
of class, and `bounds` says where each class starts and ends.
"""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, inlined, kernel
from simlab.science.numerics.vectors import WIDTH, Vector, load, spread, sqrt, store

_ROWS_AT_ONCE = 8  # as many sums as it takes to keep the multipliers busy
_ROUNDING = 1e-6  # a generous multiple of the error of one operation
_DEPENDENT = 1e-3  # earlier features must leave more than this share of a feature's variance


@kernel
def held_out(
    z: Floats, labels: Bools, repeats: Ints, odds: Floats, scores: Floats
) -> tuple[Ints, Ints, Bools]:
    """Mistakes and tests, each (2, trials), and the sets left for a refit, (trials, sets).

    `repeats`, (trials, n, a multiple of WIDTH), says how often each point is in each set. `odds`,
    (2, n + 1), is what a class of each size adds to the log odds. A set is left unless it is
    regular, and every held-out score is further from 0 than rounding could have moved it.

    `scores`, unless it is empty, gets every point's log odds, and all of those must be sure.
    """
    (trials, n, sets), d = repeats.shape, z.shape[2]
    totals, unsure = np.zeros((4, trials), np.int64), np.empty((trials, sets), np.bool_)
    order, bounds, gap = np.empty(n, np.int64), np.zeros(3, np.int64), np.empty(d, np.float32)
    points, products = _zeros(d + 1, n), _zeros(_at(d, 0), n)
    times, scatter = _zeros(n, WIDTH), _zeros(_at(d + 1, 0), WIDTH)
    sums = _zeros(d + 1, WIDTH), _zeros(d + 1, WIDTH)
    weights, counts, spare = _zeros(d, WIDTH), _zeros(4, WIDTH), _zeros(1, WIDTH)
    for t in range(trials):
        reach = _arrange(z[t], labels[t], order, bounds, points, gap)
        _multiply(points, d, products)
        unit = _ROUNDING * max(1.0, np.sqrt(n) / 8) * reach * max(reach, 1.0)
        counts[:4] = 0
        for first in range(0, sets, WIDTH):
            distinct = spread(0)
            for i in range(n):
                drawn = load(repeats, (t, order[i], first))
                store(times, i, drawn)
                distinct += drawn > 0
            for label in range(2):
                _weighted_sums(points, times, bounds[label], bounds[label + 1], sums[label])
            _weighted_sums(products, times, 0, n, scatter)
            regular, condition = _factor(scatter, sums, gap)
            length, offset, half_gap = _solve(scatter, sums, gap, weights)
            for s in range(WIDTH):
                n0, n1 = int(sums[0][d, s]), int(sums[1][d, s])
                spare[0, s] = (odds[0, n0] + odds[1, n1]) / (n0 + n1 - 2)
            offset += load(spare, 0)
            error = condition * unit * (length + reach)
            shared = points, times, weights, d, bounds, error
            wrong0, tested0, sure0 = _test(0, offset - half_gap, *shared)
            wrong1, tested1, sure1 = _test(1, offset + half_gap, *shared)
            sure = regular * (distinct > d + 1) * sure0 * sure1
            if scores.size:
                start = offset - half_gap
                for j in range(d):
                    start += load(weights, j) * points[j, 0]
                freedom = load(sums[0], d) + load(sums[1], d) - 2
                sure *= _score(z[t], order[0], start, weights, freedom, error, scores[t], first)
            for row, count in enumerate((wrong0, wrong1, tested0, tested1)):
                store(counts, row, load(counts, row) + sure * count)
            store(spare, 0, sure)
            for s in range(WIDTH):
                unsure[t, first + s] = not spare[0, s]
        for row in range(4):
            for s in range(WIDTH):
                totals[row, t] += int(counts[row, s])
    return totals[:2], totals[2:], unsure


@inlined
def _at(row: int, column: int) -> int:
    """A place in a lower triangle."""
    return row * (row + 1) // 2 + column


@kernel
def _zeros(rows: int, columns: int) -> Floats:
    """Padded to whole steps on both axes, and aligned so that no vector straddles cache lines."""
    shape = -(-rows // _ROWS_AT_ONCE) * _ROWS_AT_ONCE, -(-columns // WIDTH) * WIDTH
    room = np.zeros(shape[0] * shape[1] + WIDTH, np.float32)
    skip = -np.int64(room.ctypes.data) // 4 % WIDTH
    return room[skip : skip + shape[0] * shape[1]].reshape(shape)


@kernel
def _arrange(
    z: Floats, labels: Bools, order: Ints, bounds: Ints, points: Floats, gap: Floats
) -> float:
    """Write the points about their class means, over a row of ones; return the longest's length.

    `gap` gets the difference of those means.
    """
    n, d = z.shape
    gap[:], reach, mean = 0, 0.0, np.empty(d)
    for label in range(2):
        mean[:], place = 0, bounds[label]
        for i in range(n):
            if labels[i] == label:
                order[place], length = i, 0.0
                place += 1
                for j in range(d):
                    mean[j] += z[i, j]
                    length += z[i, j] ** 2
                reach = max(reach, length)
        bounds[label + 1] = place
        for j in range(d):
            centre = mean[j] / max(place - bounds[label], 1)
            gap[j] = centre - gap[j]
            for i in range(bounds[label], place):
                points[j, i] = z[order[i], j] - centre
    points[d, :n] = 1
    return np.sqrt(reach)


@inlined
def _multiply(points: Floats, d: int, products: Floats) -> None:
    for j in range(d):
        for k in range(j + 1):
            for i in range(0, points.shape[1], WIDTH):
                store(products, (_at(j, k), i), load(points, (j, i)) * load(points, (k, i)))


@inlined
def _weighted_sums(table: Floats, times: Floats, first: int, last: int, out: Floats) -> None:
    for row in range(0, len(table), _ROWS_AT_ONCE):
        a = b = c = d = e = f = g = h = spread(0)
        r = np.uint32(row)  # unsigned, which spares every access the test for a negative index
        for i in range(np.uint64(first), np.uint64(last)):
            w = load(times, i)
            a, b = a + w * table[r, i], b + w * table[r + 1, i]
            c, d = c + w * table[r + 2, i], d + w * table[r + 3, i]
            e, f = e + w * table[r + 4, i], f + w * table[r + 5, i]
            g, h = g + w * table[r + 6, i], h + w * table[r + 7, i]
        for step, total in enumerate((a, b, c, d, e, f, g, h)):
            store(out, row + step, total)


@inlined
def _factor(scatter: Floats, sums: tuple[Floats, Floats], gap: Floats) -> tuple[Vector, Vector]:
    """Turn `sums` into means, and `scatter` into its Cholesky factor L over the row L⁻¹·gap.

    The diagonal is stored as reciprocals. Returns which sets are regular, and the sum of the
    squared reciprocals, which stands for the condition number of a whitened scatter.
    """
    d, (zero, one) = len(gap), sums
    n0, n1 = load(zero, d), load(one, d)
    share0, share1 = 1 / (n0 + (1 - (n0 > 0))), 1 / (n1 + (1 - (n1 > 0)))
    for j in range(d):
        sum0, sum1 = load(zero, j), load(one, j)
        store(zero, j, sum0 * share0)
        store(one, j, sum1 * share1)
        store(scatter, _at(d, j), load(one, j) - load(zero, j) + gap[j])
        for k in range(j + 1):
            about_means = load(scatter, _at(j, k)) - sum0 * load(zero, k) - sum1 * load(one, k)
            store(scatter, _at(j, k), about_means)
    regular, condition, scale = spread(1), spread(0), spread(0)
    for j in range(d):
        for i in range(j, d + 1):
            rest = whole = load(scatter, _at(i, j))
            for k in range(j):
                rest -= load(scatter, _at(i, k)) * load(scatter, _at(j, k))
            if i == j:
                regular *= rest > _DEPENDENT * abs(whole)
                scale = 1 / sqrt(rest)
                condition += scale * scale
            store(scatter, _at(i, j), scale if i == j else rest * scale)
    return regular, condition


@inlined
def _solve(
    lower: Floats, means: tuple[Floats, Floats], gap: Floats, weights: Floats
) -> tuple[Vector, Vector, Vector]:
    """Write the weights, and return their length, an offset and half their product with `gap`.

    The score at the sample's mean of class 0 or 1 is that offset less or plus that half.
    """
    d = len(gap)
    squares = offset = along_gap = spread(0)
    for j in range(d - 1, -1, -1):
        weight = load(lower, _at(d, j))
        for i in range(d - 1, j, -1):
            weight -= load(lower, _at(i, j)) * load(weights, i)
        weight *= load(lower, _at(j, j))
        store(weights, j, weight)
        squares += weight * weight
        offset -= weight * (load(means[0], j) + load(means[1], j))
        along_gap += weight * gap[j]
    return sqrt(squares), offset * 0.5, along_gap * 0.5


@inlined
def _test(
    label: int,
    offset: Vector,
    points: Floats,
    times: Floats,
    weights: Floats,
    d: int,
    bounds: Ints,
    error: Vector,
) -> tuple[Vector, Vector, Vector]:
    """How many of a class's held-out points are wrong and are tested, and whether all are sure."""
    wrong = tested = doubted = spread(0)
    for i in range(np.uint64(bounds[label]), np.uint64(bounds[label + 1])):
        score = offset
        for j in range(d):
            score += load(weights, j) * points[j, i]
        out = 1 - (load(times, i) > 0)
        wrong += out * (score * (1 - 2 * label) > 0)
        tested += out
        doubted += out * (1 - (abs(score) > error))
    return wrong, tested, 1 - (doubted > 0)


@inlined
def _score(
    z: Floats,
    origin: int,
    at_origin: Vector,
    weights: Floats,
    freedom: Vector,
    error: Vector,
    scores: Floats,
    first: int,
) -> Vector:
    """Write every point's log odds, and return whether all their signs are sure.

    All are measured from one point, so that equal points of different classes tie.
    """
    doubted = spread(0)
    for i in range(len(z)):
        score = at_origin
        for j in range(z.shape[1]):
            score += load(weights, j) * (z[i, j] - z[origin, j])
        doubted += 1 - (abs(score) > 2 * error)
        store(scores, (i, first), score * freedom)
    return 1 - (doubted > 0)
