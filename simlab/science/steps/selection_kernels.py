"""Ranking features by the F statistic, which for two classes is the square of the pooled t.

Single precision bounds the share of each feature's squares that lies between the classes, which
rises with F. Only where those bounds leave the ranking open is F found in double precision.
"""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, inlined, kernel
from simlab.science.numerics.vector_memory import (
    LONG,
    aligned_zeros,
    load,
    load_long,
    load_part,
    store,
)
from simlab.science.numerics.vectors import WIDTH, anywhere, cast

Changes = tuple[Ints, Ints, Floats]
"""How sets differ from the whole sample: rows of points, of the ends of runs, and of class sizes.

Each class has two runs: the points that the set lacks, then each extra copy.
"""

_SETS_AT_ONCE = 16  # which read a tile while it is in the nearest cache
_ROUNDING = 2e-7  # a generous multiple of the error of one operation
_LEAST, _GREATEST = 1e-15, 1e15  # offsets whose squares single precision can add up


@kernel
def tiled(features: Floats) -> Floats:
    """(trials, tiles, n, LONG): the points less the first, in single precision.

    A feature that this would spoil is NaN.
    """
    trials, n, d = features.shape
    tiles = -(-d // LONG)
    out = aligned_zeros(trials * tiles * n * LONG).reshape(trials, tiles, n, LONG)
    reach = np.empty(tiles * LONG)
    for t in range(trials):
        reach[:] = 0
        for i in range(1, n):
            for j in range(0, d, WIDTH):
                offset = load_part(features, (t, i, j), 0) - load_part(features, (t, 0, j), 0)
                store(out, (t, j // LONG, i, j % LONG), cast(offset, np.float32))
                store(reach, j, max(load(reach, j), abs(offset)))
        for j in range(d):
            if reach[j] and not _LEAST < reach[j] < _GREATEST:
                out[t, j // LONG, 0, j % LONG] = np.nan
    return out


@kernel
def highest_f(
    features: Floats, tiles: Floats, labels: Ints, weights: Ints, count: int, classes: int
) -> Ints:
    """(trials, sets, count): the features of highest F in each set, best first."""
    (trials, n, sets), d, padded = weights.shape, features.shape[2], tiles.shape[1] * LONG
    at_once, groups = min(sets, _SETS_AT_ONCE), min(padded, -(-2 * count // LONG) * LONG)
    selected, hopefuls = np.empty((trials, sets, count), np.int64), np.empty(padded, np.int64)
    whole = aligned_zeros((classes + 1) * padded).reshape(classes + 1, padded)
    bounds = aligned_zeros(at_once * 2 * padded).reshape(at_once, 2, padded)
    peaks = aligned_zeros(at_once * groups).reshape(at_once, groups)
    spare, places = np.zeros((2, 2 * groups), np.float32), np.empty((2, 2 * groups), np.int32)
    changes = (
        np.empty((at_once, n * max(1, np.int64(weights.max())) + 1), np.uint32),
        np.zeros((at_once, 2 * classes + 1), np.uint64),
        np.empty((at_once, classes), np.float32),
    )
    for t in range(trials):
        _sum_whole(tiles[t], labels[t], whole)
        for first in range(0, sets, at_once):
            rows = min(at_once, sets - first)
            for row in range(rows):
                _list_changes(labels[t], weights[t, :, first + row], changes, row)
            _bound_shares(tiles[t], whole, changes, bounds[:rows], peaks)
            for row in range(rows):
                # So many groups have a feature that surely reaches the bar.
                bar, best = _nth_highest(peaks[row], count, places[0]), selected[t, first + row]
                own = hopefuls[: _list_hopefuls(bounds[row, 1], bar, d, hopefuls)]
                is_few = len(own) <= spare.shape[1]
                if not (is_few and _rank_by_bounds(own, bounds[row], spare, places, best)):
                    f = _f(features[t], own, labels[t], weights[t, :, first + row], classes)
                    _keep_highest(f, best)
                    best[:] = own[best]
    return selected


@kernel
def _sum_whole(tiles: Floats, labels: Ints, whole: Floats) -> None:
    """A row for each class's sum, and one for the sum of squares."""
    whole[:], last = 0, len(whole) - 1
    for tile in range(len(tiles)):
        for i in range(len(labels)):
            x, j = load_long(tiles, (tile, i)), tile * LONG
            store(whole, (labels[i], j), load_long(whole, (labels[i], j)) + x)
            store(whole, (last, j), load_long(whole, (last, j)) + x * x)


@kernel
def _list_changes(labels: Ints, weights: Ints, out: Changes, row: int) -> None:
    points, ends, sizes, size = out[0][row], out[1][row], out[2][row], 0
    for label in range(len(sizes)):
        held = 0
        for i in range(len(labels)):
            points[size] = i
            size += (labels[i] == label) & (weights[i] == 0)
            held += (labels[i] == label) * np.int64(weights[i])
        ends[2 * label + 1], sizes[label], copy, is_left = size, held, 1, True
        # A pass for each copy, without branches, which the weights would make unpredictable.
        while is_left:
            before = size
            for i in range(len(labels)):
                points[size] = i
                size += (labels[i] == label) & (weights[i] > copy)
            copy, is_left = copy + 1, size > before
        ends[2 * label + 2] = size


@kernel
def _bound_shares(
    tiles: Floats, whole: Floats, changes: Changes, bounds: Floats, peaks: Floats
) -> None:
    """Write the least and the greatest that each feature's share may be, (sets, 2, features).

    The features are dealt into groups, and `peaks` gets the highest least bound of each.
    """
    (points, ends, sizes), classes = changes, len(whole) - 1
    shares, terms = 1 / np.maximum(sizes, np.float32(1)), np.empty((len(bounds), 2), np.float32)
    for s in range(len(bounds)):
        terms[s, 0] = 1 / max(sizes[s].sum(), 1)
        terms[s, 1] = _ROUNDING * (tiles.shape[1] + ends[s, -1]) * np.sqrt(shares[s].max()) / 2
    peaks[:] = 0
    for tile in range(np.uint64(len(tiles))):
        j = tile * np.uint64(LONG)
        group = j % np.uint64(peaks.shape[1])
        for s in range(np.uint64(len(bounds))):
            squares = load_long(whole, (classes, j))
            sums = between = 0 * squares
            for label in range(classes):
                own = load_long(whole, (label, j))
                for at in range(ends[s, 2 * label], ends[s, 2 * label + 1]):
                    x = load_long(tiles, (tile, points[s, at]))
                    own, squares = own - x, squares - x * x
                for at in range(ends[s, 2 * label + 1], ends[s, 2 * label + 2]):
                    x = load_long(tiles, (tile, points[s, at]))
                    own, squares = own + x, squares + x * x
                sums, between = sums + own, between + own * own * shares[s, label]
            level = sums * sums * terms[s, 0]
            error = terms[s, 1] * (load_long(whole, (classes, j)) + squares)
            most, scale = between - level + error, 1 / max(squares - level - error, 1e-37)
            # A share is from 0 to 1. NaN gives the widest bounds.
            least = max((most - 4 * error) * scale, 0)
            store(bounds, (s, 0, j), least)
            store(bounds, (s, 1, j), max(min(most * scale, 2), 0))
            store(peaks, (s, group), max(least, load_long(peaks, (s, group))))


@inlined
def _count_above(values: Floats, bars: Floats, size: int, out: Ints) -> None:
    """For each of the first `size` bars, how many of as many values are higher."""
    for i in range(0, size, WIDTH):
        bar, above = load(bars, i), cast(0, np.float32)
        for j in range(size):
            above += values[j] > bar
        store(out, i, cast(above, np.int32))


@kernel
def _nth_highest(values: Floats, n: int, places: Ints) -> float:
    _count_above(values, values, len(values), places)
    found = np.float32(np.inf)
    for i in range(len(values)):
        found = min(found, values[i] if places[i] < n else found)
    return float(found)


@kernel
def _list_hopefuls(most: Floats, bar: float, d: int, out: Ints) -> int:
    """List and count the features that may reach a bar."""
    size = 0
    for first in range(0, d, WIDTH):
        if anywhere((bar > load(most, first)) == 0):
            for j in range(first, min(first + WIDTH, d)):
                out[size] = j
                size += most[j] >= bar
    return size


@kernel
def _rank_by_bounds(
    features: Ints, bounds: Floats, spare: Floats, places: Ints, best: Ints
) -> bool:
    """Fill `best` with the highest of the features, if their bounds settle which and how."""
    least, most, size = spare[0], spare[1], len(features)
    for i, feature in enumerate(features):
        least[i], most[i] = bounds[0, feature], bounds[1, feature]
    _count_above(least, most, size, places[0])
    for i in range(size):
        least[i] = np.nextafter(least[i], np.float32(-1))
    _count_above(most, least, size, places[1])
    for i, feature in enumerate(features):
        surely_above = places[0, i]
        if surely_above < len(best):
            if places[1, i] - 1 != surely_above:  # the count of those that may be includes itself
                return False
            best[surely_above] = feature
    return True


@kernel
def _f(x: Floats, features: Ints, labels: Ints, weights: Ints, classes: int) -> Floats:
    """A multiple of F. Sums about a point of each class keep the zeros and ties on paper."""
    origins, sums = np.zeros((classes, len(features))), np.zeros((classes, len(features)))
    sizes, within, f = np.zeros(classes), np.zeros(len(features)), np.zeros(len(features))
    for i in range(len(labels)):
        label, weight = labels[i], np.float64(weights[i])
        if weight and not sizes[label]:
            origins[label] = x[i][features]
        sizes[label] += weight
        for j in range(len(features) if weight else 0):
            offset = x[i, np.uint64(features[j])] - origins[label, j]
            sums[label, j] += weight * offset
            within[j] += weight * offset * offset
    present = np.flatnonzero(sizes)
    for y in present:
        for j in range(len(features)):
            within[j] -= sums[y, j] ** 2 / sizes[y]
        for z in present[present < y]:
            for j in range(len(features)):
                gap = (origins[y, j] - origins[z, j]) * sizes[y] * sizes[z]
                gap += sums[y, j] * sizes[z] - sums[z, j] * sizes[y]
                f[j] += gap * gap / (sizes[y] * sizes[z])
    for j in range(len(features)):
        f[j] = f[j] / max(within[j], 0.0) if f[j] else 0.0
    return f


@kernel
def _keep_highest(score: Floats, best: Ints) -> None:
    """Fill `best` with the places of the highest scores. The earlier of two equals comes first."""
    kept, bar = 0, -1.0
    for j in range(len(score)):
        if score[j] > bar or kept < len(best):
            kept = min(kept + 1, len(best))
            place = kept - 1
            while place > 0 and score[j] > score[best[place - 1]] * (1 + 1e-10):
                best[place] = best[place - 1]
                place -= 1
            best[place] = j
            bar = score[best[kept - 1]] * (1 + 1e-10)
