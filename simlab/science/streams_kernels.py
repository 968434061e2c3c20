"""Everything that turns seeds into random numbers.

A stream is SplitMix64 (Steele, Lea and Flood 2014) from a 64-bit seed, so its j-th word costs no
more than its first. Each variate is a pure function of one word; if it needs more, it takes that
word as the seed of a stream of its own.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints, Seeds, kernel

_u64 = np.uint64
_LAYERS = 256
_UNIT = 2.0**31  # bin probabilities are resolved to one part in this
_TILE = 256  # trials whose thresholds fit the first-level cache
_FEW_CELLS = 96  # up to here, comparing with every threshold beats a binary search


def _ziggurat(edge: float, area: float, density: Callable, inverse: Callable) -> Floats:
    """Widths of the equal-area layers under a density (Marsaglia and Tsang 2000), widest first."""
    widths = [area / density(edge), edge]
    while len(widths) < _LAYERS:
        widths.append(inverse(density(widths[-1]) + area / widths[-1]))
    return np.array([*widths, 0.0])


_EXPONENTIAL_WIDTHS = _ziggurat(
    7.69711747013104972, 3.949659822581557e-3, lambda x: math.exp(-x), lambda y: -math.log(y)
)
_NORMAL_WIDTHS = _ziggurat(
    3.6541528853610088,
    4.928673233974658e-3,
    lambda x: math.exp(-x * x / 2),
    lambda y: math.sqrt(-2 * math.log(y)),
)


@kernel
def _word(seed: Any, index: Any) -> Any:
    z = seed + (_u64(index) + _u64(1)) * _u64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> _u64(30))) * _u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> _u64(27))) * _u64(0x94D049BB133111EB)
    return z ^ (z >> _u64(31))


@kernel
def _uniform(word: Any) -> Any:
    """Strictly between 0 and 1. Leaves the low twelve bits of the word unused."""
    return (np.int64(word >> _u64(12)) + 0.5) * 2.0**-52


@kernel
def _exponential(word: Any) -> Any:
    layer = word & _u64(_LAYERS - 1)
    x = _uniform(word) * _EXPONENTIAL_WIDTHS[layer]
    return x if x < _EXPONENTIAL_WIDTHS[layer + _u64(1)] else _exponential_edge(word)


@kernel
def _exponential_edge(word: Any) -> Any:
    while True:
        layer = np.int64(word & _u64(_LAYERS - 1))
        outer, inner = _EXPONENTIAL_WIDTHS[layer], _EXPONENTIAL_WIDTHS[layer + 1]
        x, height = _uniform(word) * outer, _uniform(_word(word, 0))
        if x < inner:
            return x
        if layer == 0:
            return inner - math.log(height)
        if (1 - height) * math.exp(x - outer) + height * math.exp(x - inner) < 1:
            return x
        word = _word(word, 1)


@kernel
def _normal(word: Any) -> Any:
    layer = word & _u64(_LAYERS - 1)
    x = _uniform(word) * _NORMAL_WIDTHS[layer]
    if x >= _NORMAL_WIDTHS[layer + _u64(1)]:
        x = _half_normal_edge(word)
    return -x if word & _u64(_LAYERS) else x


@kernel
def _half_normal_edge(word: Any) -> Any:
    in_tail = False
    while True:
        layer = 0 if in_tail else np.int64(word & _u64(_LAYERS - 1))
        outer, inner = _NORMAL_WIDTHS[layer], _NORMAL_WIDTHS[layer + 1]
        x, height = _uniform(word) * outer, _uniform(_word(word, 0))
        if x < inner and not in_tail:
            return x
        if layer == 0:
            in_tail = True
            excess = -math.log(_uniform(_word(word, 2))) / inner
            if -2 * math.log(height) > excess * excess:
                return inner + excess
        else:
            below, above = math.exp((x * x - outer**2) / 2), math.exp((x * x - inner**2) / 2)
            if (1 - height) * below + height * above < 1:
                return x
        word = _word(word, 1)


@kernel
def _gamma(word: Any, shape: float) -> Any:
    """For shape ≥ 1 (Marsaglia and Tsang 2000)."""
    d = shape - 1 / 3
    spread = 1 / math.sqrt(9 * d)
    while True:
        x, u = _normal(_word(word, 0)), _uniform(_word(word, 1))
        v = (1 + spread * x) ** 3
        if v > 0 and (u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))):
            return d * v
        word = _word(word, 2)


@kernel
def _log_gamma(word: Any, shape: float) -> Any:
    """The logarithm of a gamma variate of any shape; with a small one, the variate underflows."""
    return math.log(_gamma(word, shape + 1)) - _exponential(_word(word, 3)) / shape


@kernel
def words_at(seed: Any, indices: Ints) -> Seeds:
    out = np.empty(len(indices), np.uint64)
    for i in range(len(indices)):
        out[i] = _word(seed, indices[i])
    return out


@kernel
def salted(seeds: Seeds, salt: Any) -> Seeds:
    out = np.empty(len(seeds), np.uint64)
    for t in range(len(seeds)):
        out[t] = _word(seeds[t] ^ salt, 0)
    return out


@kernel
def words(seeds: Seeds, start: int, stop: int) -> Seeds:
    out = np.empty((len(seeds), stop - start), np.uint64)
    for t in range(len(seeds)):
        for j in range(stop - start):
            out[t, j] = _word(seeds[t], start + j)
    return out


@kernel
def uniforms(seeds: Seeds, count: int) -> Floats:
    out = np.empty((len(seeds), count))
    for t in range(len(seeds)):
        for j in range(count):
            out[t, j] = _uniform(_word(seeds[t], j))
    return out


@kernel
def normals(seeds: Seeds, count: int) -> Floats:
    out = np.empty((len(seeds), count))
    for t in range(len(seeds)):
        for j in range(count):
            out[t, j] = _normal(_word(seeds[t], j))
    return out


@kernel
def gammas(seeds: Seeds, shapes: Floats) -> Floats:
    out = np.empty(shapes.shape)
    for t in range(len(seeds)):
        for j in range(shapes.shape[1]):
            word, shape = _word(seeds[t], j), shapes[t, j]
            out[t, j] = _gamma(word, shape) if shape >= 1 else math.exp(_log_gamma(word, shape))
    return out


@kernel
def dirichlet_weights(seeds: Seeds, alpha: Floats, out: Floats) -> None:
    """Fill `out` (cells, trials) with gamma variates; each must have alpha ≥ 1."""
    for k in range(len(alpha)):
        row = out[k]
        if alpha[k] == 1:
            for t in range(len(seeds)):
                row[t] = _exponential(_word(seeds[t], k))
        else:
            for t in range(len(seeds)):
                row[t] = _gamma(_word(seeds[t], k), alpha[k])


@kernel
def sparse_dirichlet_weights(seeds: Seeds, alpha: Floats, out: Floats) -> None:
    """As `dirichlet_weights` for any alpha, scaled so that a trial's largest weight is 1."""
    logs = np.empty(len(alpha))
    for t in range(len(seeds)):
        largest = -np.inf
        for k in range(len(alpha)):
            logs[k] = _log_gamma(_word(seeds[t], k), alpha[k])
            largest = max(largest, logs[k])
        for k in range(len(alpha)):
            out[k, t] = math.exp(logs[k] - largest)


@kernel
def _draw(word: Any, half: int) -> Any:
    return np.int32((word >> _u64(33 * half)) & _u64(0x7FFFFFFF))


@kernel
def multinomial(seeds: Seeds, n: int, mass: Floats, counts: Ints) -> None:
    """Fill `counts` (cells, trials) with n draws; `mass` has a column a trial, or one for all."""
    cells, columns = mass.shape
    # last[k] is the greatest draw that falls in a cell up to k.
    last, running = np.empty((cells, columns), np.int32), np.zeros(columns)
    for k in range(cells):
        for t in range(columns):
            running[t] += mass[k, t]
            last[k, t] = np.int32(np.floor(running[t] * _UNIT + 0.5) - 1)
    if cells <= _FEW_CELLS:
        _count_by_comparison(seeds, n, last, counts)
    else:
        _count_by_search(seeds, n, last, counts)


@kernel
def _count_by_comparison(seeds: Seeds, n: int, last: Ints, counts: Ints) -> None:
    cells = len(last)
    first, second = np.empty(_TILE, np.int32), np.empty(_TILE, np.int32)
    edges, beyond = np.empty((cells, _TILE), np.int32), np.empty((cells + 1, _TILE), np.int32)
    for start in range(0, len(seeds), _TILE):
        tile = seeds[start : start + _TILE]
        size = len(tile)
        for k in range(cells):
            if last.shape[1] == 1:
                edges[k] = last[k, 0]
            else:
                row = last[k, start:]
                for t in range(size):
                    edges[k, t] = row[t]
        beyond[:] = 0
        beyond[0] = n
        for pair in range((n + 1) // 2):
            for t in range(size):
                word = _word(tile[t], pair)
                first[t], second[t] = _draw(word, 0), _draw(word, 1)
            if 2 * pair + 1 == n:
                second[:] = -1
            for k in range(cells - 1):
                edge, passed = edges[k], beyond[k + 1]
                for t in range(size):
                    passed[t] += np.int32(first[t] > edge[t]) + np.int32(second[t] > edge[t])
        for k in range(cells):
            row = counts[k, start:]
            for t in range(size):
                row[t] = beyond[k, t] - beyond[k + 1, t]


@kernel
def _count_by_search(seeds: Seeds, n: int, last: Ints, counts: Ints) -> None:
    cells = len(last)
    edges = np.empty(cells, np.int32)
    counts[:] = 0
    for t in range(len(seeds)):
        if t < last.shape[1]:
            for k in range(cells):
                edges[k] = last[k, t]
        for j in range(n):
            draw = _draw(_word(seeds[t], j // 2), j % 2)
            low, size = 0, cells
            while size > 1:
                half = size // 2
                low += half * (draw > edges[_u64(low + half - 1)])
                size -= half
            counts[low, t] += 1


@kernel
def _digit_plan(base: int) -> tuple[Any, int]:
    """Read a word as a binary fraction whose digits in `base` are uniform indices.

    Returns the fraction's bits, and how many digits to take: 26 bits stay unused, which keeps the
    chance of every sequence of digits within 2⁻²⁶ of its share.
    """
    bits = 1
    while (1 << bits) < base:
        bits += 1
    return _u64(64 - bits), max(1, (64 - bits - 26) // bits)


@kernel
def bootstrap(seeds: Seeds, parents: Ints, strata: Bools) -> Ints:
    """How often each point is drawn in resamples of the training sets `parents`.

    `seeds` is (trials, sets, resamples) and `parents` (trials, n, sets). Each stratum keeps its
    size. Returns (trials, n, sets · resamples).
    """
    trials, sets, resamples = seeds.shape
    n = parents.shape[1]
    out = np.zeros((trials, n, sets * resamples), np.uint8)
    flat = out.reshape(-1)
    pool = np.empty(n, np.uint64)  # where each training point's row begins in `flat`
    for t in range(trials):
        for s in range(sets):
            for stratum in range(2):
                size = 0
                for i in range(n):
                    if strata[t, i] == stratum:
                        for _ in range(parents[t, i, s]):
                            pool[size] = ((t * n + i) * sets + s) * resamples
                            size += 1
                bits, digits = _digit_plan(size)
                mask = (_u64(1) << bits) - _u64(1)
                for done in range(0, size, digits):
                    for r in range(resamples):
                        fraction = _word(seeds[t, s, r], 2 * done + stratum) & mask
                        for _ in range(min(digits, size - done)):
                            fraction *= _u64(size)
                            flat[pool[fraction >> bits] + _u64(r)] += 1
                            fraction &= mask
    return out


@kernel
def shuffles(seeds: Seeds, strata: Bools) -> Ints:
    """Random orders (trials, repeats, n) of the points, with stratum 0 ahead of stratum 1."""
    trials, repeats = seeds.shape
    n = strata.shape[1]
    out = np.zeros((trials, repeats, n), np.int32)
    for t in range(trials):
        placed = 0
        for stratum in range(2):
            first = placed
            for i in range(n):
                if strata[t, i] != stratum:
                    continue
                choices = _u64(placed - first + 1)
                for r in range(repeats):
                    pick = ((_word(seeds[t, r], i) >> _u64(21)) * choices) >> _u64(43)
                    swap = _u64(first) + pick
                    out[t, r, placed] = out[t, r, swap]
                    out[t, r, swap] = i
                placed += 1
    return out
