"""Random resamples and partitions of a sample's points."""

import numpy as np

from simlab.science.numerics.arrays import Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import word_at
from simlab.science.numerics.vector_memory import load, load_part, store
from simlab.science.numerics.vectors import WIDTH, Vector, cast, view, where

_u64 = np.uint64
_LANES = 1024  # resamples that are drawn side by side
_FEW_POINTS = 80  # up to here, comparing with every point beats counting draws one by one


@kernel
def bootstrap(seeds: Seeds, parents: Ints, strata: Ints, most: int) -> Ints:
    """How often each point is drawn in resamples of the training sets `parents`.

    `seeds` is (trials, sets, resamples) and `parents` (trials, n, sets). Each stratum keeps its
    size. No parent has over `most` points, which may be more than n, since copies count.
    Returns (trials, n, sets · resamples).
    """
    (trials, sets, resamples), n = seeds.shape, parents.shape[1]
    out = np.zeros((trials, n, sets * resamples), np.uint8)
    at_once = max(1, min(trials * sets, _LANES // resamples))
    pools = np.empty((at_once, most), np.uint32)  # each set's points, stratum by stratum
    lanes = -(-at_once * resamples // WIDTH) * WIDTH
    ends, counts = np.zeros((2, lanes), np.uint32), np.empty((most + 4, lanes), np.uint8)
    for first in range(0, trials * sets, at_once):
        group = seeds.reshape(-1, resamples)[first : first + at_once]
        for g in range(len(group)):
            (t, s), size = divmod(first + g, sets), 0
            for stratum in range(2):
                for i in range(n):
                    for _ in range(parents[t, i, s] if strata[t, i] == stratum else 0):
                        pools[g, size] = i
                        size += 1
                ends[stratum, g * resamples : (g + 1) * resamples] = size
        _count_places(group.ravel(), ends, most, counts)
        for g in range(len(group)):
            t, s = divmod(first + g, sets)
            here, there = _u64(g * resamples), _u64(s * resamples)
            for place in range(ends[1, here]):
                point = pools[g, place]
                if sets == 1 and parents[t, point, 0] == 1 and resamples >= WIDTH:
                    for r in range(0, resamples, WIDTH):  # the last vector may overlap another
                        at = min(r, resamples - WIDTH)
                        store(out, (t, point, at), load(counts, (place, g * resamples + at)))
                    continue
                for r in range(resamples):
                    out[t, point, there + _u64(r)] += counts[place, here + _u64(r)]
    return out


@inlined
def _span(draw: int, middle: Vector, end: Vector, nowhere: int) -> tuple[Vector, Vector]:
    """The first place of the draw's own stratum, and how many it has."""
    first = where(end > draw, where(middle > draw, 0, middle), nowhere)
    return first, where(end > draw, where(middle > draw, middle, end - middle), 0)


@inlined
def _place(bits: Vector, span: tuple[Vector, Vector]) -> Vector:
    """One place of the span, from 32 random bits."""
    return cast((bits * cast(span[1], _u64)) >> 32, np.uint32) + span[0]


@kernel
def _count_places(seeds: Seeds, ends: Ints, n: int, counts: Ints) -> None:
    """How often each place is drawn in each lane. Row n takes the draws that are not wanted."""
    places, pairs = np.empty((2, WIDTH), np.uint32), np.empty(((n + 1) // 2, WIDTH), np.uint16)
    if n > _FEW_POINTS:
        counts[:] = 0
    for r in range(0, len(seeds), WIDTH):
        own, middle, end = load_part(seeds, r, 0), load(ends, (0, r)), load(ends, (1, r))
        spans = _span(0, middle, end, n), _span(1, middle, end, n)
        in_first_strata = ends[0, r : r + WIDTH].min()
        for draw in range(0, n, 2):
            if draw + 1 >= in_first_strata:
                spans = _span(draw, middle, end, n), _span(draw + 1, middle, end, n)
            word = word_at(own, draw)
            one, other = _place(word & 0xFFFFFFFF, spans[0]), _place(word >> 32, spans[1])
            if n <= _FEW_POINTS:
                store(pairs, draw // 2, cast(one | other << 8, np.uint16))
                continue
            store(places, 0, one)
            store(places, 1, other)
            for lane in range(WIDTH):
                counts[places[0, lane], _u64(r + lane)] += 1
                counts[places[1, lane], _u64(r + lane)] += 1
        for first in range(0, n if n <= _FEW_POINTS else 0, 4):
            a = b = c = d = view(cast(0, np.uint16), np.uint8)
            for row in range(len(pairs)):
                drawn = view(load(pairs, row), np.uint8)
                a, b = a + (drawn == first), b + (drawn == first + 1)
                c, d = c + (drawn == first + 2), d + (drawn == first + 3)
            for place, hits in enumerate((a, b, c, d), first):
                both = view(hits, np.uint16)
                store(counts, (place, r), cast(both + (both >> 8), np.uint8))


@kernel
def shuffles(seeds: Seeds, strata: Ints) -> Ints:
    """Random orders (trials, repeats, n) of the points, stratum by stratum."""
    trials, repeats = seeds.shape
    n = strata.shape[1]
    out = np.zeros((trials * repeats, n), np.int32)
    members = np.empty(n, np.int32)
    for t in range(trials):
        first, stratum = 0, 0
        while first < n:
            size = 0
            for i in range(n):
                members[_u64(size)] = i
                size += strata[t, i] == stratum
            for r in range(repeats):
                seed, order = seeds[t, r], _u64(t * repeats + r)
                for j in range(size):
                    i = members[j]
                    pick = ((word_at(seed, i) >> _u64(21)) * _u64(j + 1)) >> _u64(43)
                    out[order, _u64(first + j)] = out[order, _u64(first) + pick]
                    out[order, _u64(first) + pick] = i
            first, stratum = first + size, stratum + 1
    return out.reshape(trials, repeats, n)


@kernel
def deal(orders: Ints, fold_at: Ints, folds: int, skip: int, sets: int) -> Ints:
    """Weights of `sets` training sets, after the first `skip`; each leaves out one fold.

    `orders` is (trials, repeats, n), and the point in place j of an order joins fold `fold_at[j]`.
    """
    trials, repeats, n = orders.shape
    weights = np.ones((trials, n, sets), np.uint8)
    for t in range(trials):
        for r in range(repeats):
            for j in range(n):
                column = r * folds + fold_at[j] - skip
                if _u64(column) < _u64(sets):
                    weights[t, np.uint32(orders[t, r, j]), _u64(column)] = 0
    return weights


@kernel
def class_sizes(weights: Ints, labels: Ints, classes: int) -> Ints:
    """(classes, trials, sets)"""
    trials, n, sets = weights.shape
    sizes = np.zeros((classes, trials, sets), np.int64)
    for t in range(trials):
        for i in range(n):
            label = labels[t, i]
            for s in range(sets):
                sizes[label, t, s] += weights[t, i, s]
    return sizes
