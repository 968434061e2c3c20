"""Finding the nearest points once, and walking them for all of a sample's training sets."""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, fused_inline, inlined, kernel
from simlab.science.numerics.vector_memory import load, store
from simlab.science.numerics.vectors import WIDTH, Vector, view

_FAR = 1e300


@kernel
def count_votes(
    points: Floats,
    labels: Ints,
    weights: Ints,
    order: Ints,
    queries: Floats,
    known: Ints,
    k: int,
    classes: int,
) -> Ints:
    """(classes, trials, queries, sets). Of two equally near points, the earlier in `order` votes.

    `queries` is (trials or 1, queries, d). `known` is their `nearest_points`, or else empty.
    """
    (trials, n, sets), (_, count, d) = weights.shape, queries.shape
    votes = np.zeros((classes, trials, count, sets), np.int32)
    tile, nearest = np.zeros((d, WIDTH)), np.empty((n, WIDTH))
    rows, ranked = np.zeros(n + 2, np.uint32), np.empty((n, WIDTH), np.uint32)
    wanted = np.empty(max(sets, WIDTH), np.int32)
    keys, mask, depth = nearest.view(np.int64), _mask(n), k if sets == 1 else 2 * k
    for t in range(trials):
        own, used, start = queries[min(t, len(queries) - 1)], 0, 0
        for i in order[t]:
            rows[used] = i
            used += sets > 1 or weights[t, i, 0] > 0
        while start < count:
            size, ranks = min(WIDTH, count - start), min(depth, used)
            if sets > 1 and ranks <= known.shape[2]:
                for q in range(size):
                    for rank in range(ranks):
                        ranked[rank, q] = known[t, np.uint64(start + q), rank]
            else:
                for j in range(d):
                    for q in range(WIDTH):
                        tile[j, q] = own[np.uint64(min(start + q, count - 1)), j]
                _find_nearest(points, t, rows, used, tile, mask, ranks, nearest)
                for rank in range(ranks):
                    for q in range(WIDTH):
                        ranked[rank, q] = rows[np.uint64(keys[rank, q] & mask)]
            if sets == 1:
                wanted[:] = k
                for rank in range(ranks):
                    for q in range(size):
                        i = ranked[rank, q]
                        taken = min(np.int32(weights[t, i, 0]), wanted[q])
                        votes[labels[t, i], t, np.uint64(start + q), 0] += taken
                        wanted[q] -= taken
                start += size
                continue
            for q in range(size):
                query, lacking = np.uint64(start), np.int32(k)
                wanted[:] = k
                for rank in range(ranks):
                    i, lacking = ranked[rank, q], np.int32(0)
                    label = labels[t, i]
                    for s in range(sets):
                        taken = min(np.int32(weights[t, i, s]), wanted[s])
                        votes[label, t, query, s] += taken
                        wanted[s] -= taken
                        lacking = np.int32(lacking | wanted[s])
                    if not lacking:
                        break
                if lacking and depth < used:  # look further, from this point on
                    votes[:, t, query] = 0
                    depth += k
                    break
                start += 1
    return votes


@kernel
def nearest_points(points: Floats, order: Ints, depth: int) -> Ints:
    """(trials, n, depth): the points that are nearest to each, itself among them."""
    trials, n, d = points.shape
    out, rows = np.empty((trials, n, depth), np.uint32), np.zeros(n + 2, np.uint32)
    tile, nearest = np.zeros((d, WIDTH)), np.empty((depth, WIDTH))
    keys, mask = nearest.view(np.int64), _mask(n)
    for t in range(trials):
        for i in range(n):
            rows[i] = order[t, i]
        for start in range(0, n, WIDTH):
            for j in range(d):
                for q in range(WIDTH):
                    tile[j, q] = points[t, min(start + q, n - 1), j]
            _find_nearest(points, t, rows, n, tile, mask, depth, nearest)
            for q in range(min(WIDTH, n - start)):
                for rank in range(depth):
                    out[t, start + q, rank] = rows[keys[rank, q] & mask]
    return out


@inlined
def _mask(n: int) -> int:
    """The last bits of a distance, which have room for a place."""
    mask = 1
    while mask < n + 2:
        mask = 2 * mask + 1
    return mask


@fused_inline
def _find_nearest(
    points: Floats,
    t: int,
    rows: Ints,
    used: int,
    tile: Floats,
    mask: int,
    depth: int,
    nearest: Floats,
) -> None:
    """Fill `nearest` in order with squared distances, whose last bits are places in `rows`."""
    zero = load(tile, 0) * 0
    for rank in range(depth):
        store(nearest, rank, zero + _FAR)
    # Two sums at once hide the time that an addition takes, and still fit in the registers.
    for place in range(0, used, 2):
        a, b = zero, zero + _FAR * (place + 1 >= used)
        first, second = rows[np.uint64(place)], rows[np.uint64(place + 1)]
        for j in range(len(tile)):
            x = load(tile, j)
            to_first, to_second = x - points[t, first, j], x - points[t, second, j]
            a, b = a + to_first * to_first, b + to_second * to_second
        a, b = _marked(a, mask, place), _marked(b, mask, place + 1)
        for rank in range(min(depth, place + 2)):
            kept = load(nearest, rank)
            kept, a = min(kept, a), max(kept, a)
            kept, b = min(kept, b), max(kept, b)
            store(nearest, rank, kept)


@inlined
def _marked(distances: Vector, mask: int, place: int) -> Vector:
    return view(view(distances, np.int64) & ~mask | place, np.float64)
