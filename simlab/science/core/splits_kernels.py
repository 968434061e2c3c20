"""Random resamples and partitions of a sample's points."""

from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import word_at

_u64 = np.uint64
_LANES = 1024  # resamples that are drawn side by side
_VECTOR_BYTES = 256  # a loop over bytes is fastest in whole steps of this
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
    ends = np.empty((2, at_once * resamples), np.uint32)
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
        counts = _count_places(group.ravel(), ends, most)
        for g in range(len(group)):
            t, s = divmod(first + g, sets)
            here, there = _u64(g * resamples), _u64(s * resamples)
            for place in range(ends[1, here]):
                point = pools[g, place]
                for r in range(resamples):
                    out[t, point, there + _u64(r)] += counts[place, here + _u64(r)]
    return out


@inlined
def _place(bits: Any, draw: int, middle: Any, end: Any, nowhere: int) -> Any:
    """A place in the draw's own stratum, from 32 random bits."""
    low, high = (np.uint32(0), middle) if np.uint32(draw) < middle else (middle, end)
    place = low + ((bits * _u64(np.uint32(high - low))) >> _u64(32))
    return np.uint32(place) if np.uint32(draw) < end else np.uint32(nowhere)


@kernel
def _count_places(seeds: Seeds, ends: Ints, n: int) -> Ints:
    """(n + 1, lanes): how often each place is drawn. The last row takes the draws not wanted."""
    lanes = -(-len(seeds) // _VECTOR_BYTES) * _VECTOR_BYTES if n <= _FEW_POINTS else len(seeds)
    counts = np.zeros((n + 1, lanes), np.uint8)
    places, short = np.empty((4, len(seeds)), np.uint32), np.zeros((4, lanes), np.uint8)
    for done in range(0, n, 4):
        for row in (0, 2):
            for r in range(len(seeds)):
                word, middle, end = word_at(seeds[r], done + row), ends[0, r], ends[1, r]
                places[row, r] = _place(word & _u64(0xFFFFFFFF), done + row, middle, end, n)
                places[row + 1, r] = _place(word >> _u64(32), done + row + 1, middle, end, n)
        if n > _FEW_POINTS:
            for row in range(4):
                for r in range(lanes):
                    counts[places[row, r], r] += 1
            continue
        for row in range(4):
            for r in range(len(seeds)):
                short[row, r] = places[row, r]
        for i in range(n):
            at = np.uint8(i)
            for r in range(lanes):
                hits = np.uint8(short[0, r] == at) + np.uint8(short[1, r] == at)
                counts[i, r] += hits + np.uint8(short[2, r] == at) + np.uint8(short[3, r] == at)
    return counts


@kernel
def shuffles(seeds: Seeds, strata: Ints) -> Ints:
    """Random orders (trials, repeats, n) of the points, stratum by stratum."""
    trials, repeats = seeds.shape
    n = strata.shape[1]
    out = np.zeros((trials, repeats, n), np.int32)
    for t in range(trials):
        placed, stratum = 0, -1
        while placed < n:
            stratum += 1
            first = placed
            for i in range(n):
                if strata[t, i] != stratum:
                    continue
                choices = _u64(placed - first + 1)
                for r in range(repeats):
                    pick = ((word_at(seeds[t, r], i) >> _u64(21)) * choices) >> _u64(43)
                    swap = _u64(first) + pick
                    out[t, r, placed] = out[t, r, swap]
                    out[t, r, swap] = i
                placed += 1
    return out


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
                if 0 <= column < sets:
                    weights[t, np.uint32(orders[t, r, j]), column] = 0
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
