"""Ranking features by the F statistic, which for two classes is the square of the pooled t.

Single precision bounds the share of each feature's squares that lies between the classes, which
rises with F. Only where those bounds leave the ranking open is F found in double precision.
"""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, kernel
from simlab.science.numerics.vector_memory import load, load_part, store
from simlab.science.numerics.vectors import WIDTH, anywhere, cast, spread

_TILE = 2 * WIDTH  # features whose sums stay in registers
_ROUNDING = 2e-7  # a generous multiple of the error of one operation
_LEAST, _GREATEST = 1e-15, 1e15  # offsets whose squares single precision can add up


@kernel
def tiled(features: Floats) -> Floats:
    """(trials, tiles, n, _TILE): the points less the first, in single precision.

    A feature that this would spoil is NaN.
    """
    trials, n, d = features.shape
    out = np.zeros((trials, -(-d // _TILE), n, _TILE), np.float32)
    reach = np.empty(out.shape[1] * _TILE)
    for t in range(trials):
        reach[:] = 0
        for i in range(1, n):
            for j in range(0, d, WIDTH):
                offset = load_part(features, (t, i, j), 0) - load_part(features, (t, 0, j), 0)
                store(out, (t, j // _TILE, i, j % _TILE), cast(offset, np.float32))
                store(reach, j, max(load(reach, j), abs(offset)))
        for j in range(d):
            if reach[j] and not _LEAST < reach[j] < _GREATEST:
                out[t, j // _TILE, 0, j % _TILE] = np.nan
    return out


@kernel
def highest_f(
    features: Floats, tiles: Floats, labels: Ints, weights: Ints, count: int, classes: int
) -> Ints:
    """(trials, sets, count): the features of highest F in each set, best first."""
    (trials, _, sets), d, padded = weights.shape, features.shape[2], tiles.shape[1] * _TILE
    selected = np.empty((trials, sets, count), np.int64)
    whole, bounds = np.empty((classes + 1, padded), np.float32), np.empty((2, padded))
    found, ranked, usual = np.empty(padded, np.int64), np.empty(count + 1, np.int64), 0.0
    for t in range(trials):
        _sum_whole(tiles[t], labels[t], whole)
        for s in range(sets):
            changes = _changes(labels[t], weights[t, :, s], classes)
            # A guess at what the best surely pass. It affects only the time that this takes.
            for bar in (0.8 * usual, 0.5 * usual, 0.0):
                size = _screen(tiles[t], whole, changes, bar, d, found, bounds)
                best = ranked[: min(count + 1, size)]
                _keep_highest(bounds[1, :size], best)
                passed = bounds[0][best[:count]].min() if size >= count else -1.0
                if passed >= bar:
                    break
            usual = 0.7 * usual + 0.3 * passed if usual else passed
            hopefuls = found[:size]
            for place in range(len(best) - 1):
                if bounds[0, best[place]] <= bounds[1, best[place + 1]]:
                    hopefuls = hopefuls[bounds[1, :size] >= passed]
                    f = _f(features[t], hopefuls, labels[t], weights[t, :, s], classes)
                    _keep_highest(f, ranked[:count])
                    break
            for place in range(count):
                selected[t, s, place] = hopefuls[ranked[place]]
    return selected


@kernel
def _sum_whole(tiles: Floats, labels: Ints, whole: Floats) -> None:
    """A row for each class's sum, and one for the sum of squares."""
    whole[:], last = 0, len(whole) - 1
    for tile in range(len(tiles)):
        for i in range(len(labels)):
            for half in range(0, _TILE, WIDTH):
                x, j = load(tiles, (tile, i, half)), tile * _TILE + half
                store(whole, (labels[i], j), load(whole, (labels[i], j)) + x)
                store(whole, (last, j), load(whole, (last, j)) + x * x)


@kernel
def _changes(labels: Ints, weights: Ints, classes: int) -> tuple[Ints, Ints, Floats]:
    """How a set differs from the whole sample, and its class sizes.

    The points come in two runs for each class: those that it lacks, then each extra copy.
    """
    ends, sizes = np.zeros(2 * classes + 1, np.uint64), np.zeros(classes, np.float32)
    for i in range(len(labels)):
        sizes[labels[i]] += weights[i]
        ends[2 * labels[i] + 1 + (weights[i] > 0)] += abs(np.int64(weights[i]) - 1)
    ends = ends.cumsum()
    points, filled = np.empty(ends[-1], np.uint32), ends.astype(np.int64)
    for i in range(len(labels)):
        run = 2 * labels[i] + (weights[i] > 0)
        for _ in range(abs(np.int64(weights[i]) - 1)):
            points[filled[run]] = i
            filled[run] += 1
    return points, ends, sizes


@kernel
def _screen(
    tiles: Floats,
    whole: Floats,
    changes: tuple[Ints, Ints, Floats],
    bar: float,
    d: int,
    found: Ints,
    bounds: Floats,
) -> int:
    """Count the features whose share between the classes may reach a bar.

    They are listed in `found`, with the least and the greatest that it may be in `bounds`.
    """
    (points, ends, sizes), classes, size = changes, len(whole) - 1, 0
    shares, share = 1 / np.maximum(sizes, np.float32(1)), np.float32(1 / max(sizes.sum(), 1))
    unit = np.float32(_ROUNDING * (tiles.shape[1] + len(points)) * np.sqrt(shares.max()) / 2)
    own = np.empty((2, WIDTH), np.float32)
    for tile in range(len(tiles)):
        j, k = tile * _TILE, tile * _TILE + WIDTH
        # Each name stands for two vectors, so that neither sum waits for its own last step.
        squares0, squares1 = load(whole, (classes, j)), load(whole, (classes, k))
        sum0 = sum1 = between0 = between1 = spread(0)
        for label in range(classes):
            own0, own1 = load(whole, (label, j)), load(whole, (label, k))
            for at in range(ends[2 * label], ends[2 * label + 1]):
                x, y = load(tiles, (tile, points[at])), load(tiles, (tile, points[at], WIDTH))
                own0, own1 = own0 - x, own1 - y
                squares0, squares1 = squares0 - x * x, squares1 - y * y
            for at in range(ends[2 * label + 1], ends[2 * label + 2]):
                x, y = load(tiles, (tile, points[at])), load(tiles, (tile, points[at], WIDTH))
                own0, own1 = own0 + x, own1 + y
                squares0, squares1 = squares0 + x * x, squares1 + y * y
            sum0, between0 = sum0 + own0, between0 + own0 * own0 * shares[label]
            sum1, between1 = sum1 + own1, between1 + own1 * own1 * shares[label]
        for at, squares, between, level in (
            (j, squares0, between0, sum0 * sum0 * share),
            (k, squares1, between1, sum1 * sum1 * share),
        ):
            error = unit * (load(whole, (classes, at)) + squares)
            most, divisor = between - level + error, max(squares - level - error, 1e-37)
            if not anywhere((bar * divisor > max(0, most)) == 0):
                continue
            # A share is from 0 to 1. NaN gives the widest bounds.
            store(own, 0, max((most - 4 * error) / divisor, 0))
            store(own, 1, max(min(most / divisor, 2), 0))
            for lane in range(min(WIDTH, d - at)):
                if own[1, lane] >= bar:
                    found[size], bounds[0, size], bounds[1, size] = (
                        at + lane,
                        own[0, lane],
                        own[1, lane],
                    )
                    size += 1
    return size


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
