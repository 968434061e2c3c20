"""Everything that turns seeds into random numbers.

A stream is SplitMix64 (Steele, Lea and Flood 2014) from a 64-bit seed, so its j-th word costs no
more than its first. Each variate is a pure function of one word; if it needs more, it takes that
word as the seed of a stream of its own. Variates are made without branches or calls to the C
library, so that a loop over them runs on the processor's vector units.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from simlab.science.arrays import Bools, Floats, Ints, Seeds, kernel

_inlined = partial(kernel, forceinline=True)
_u64 = np.uint64
_UNIT = 2.0**31  # bin probabilities are resolved to one part in this
_TILE = 256  # trials whose thresholds fit the first-level cache
_TILE_BYTES = 2**15
_FEW_CELLS = 96  # up to here, comparing with every threshold beats a binary search
_FEW_POINTS = 100  # and up to here, comparing with every point beats counting one by one

# Series in x², highest power first, that are exact to rounding on the ranges below.
_ARCTANH = tuple(1 / k for k in range(19, 0, -2))
_SINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(21, 0, -2))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@_inlined
def _word(seed: Any, index: Any) -> Any:
    z = seed + (_u64(index) + _u64(1)) * _u64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> _u64(30))) * _u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> _u64(27))) * _u64(0x94D049BB133111EB)
    return z ^ (z >> _u64(31))


@_inlined
def _uniform(word: Any) -> Any:
    """Strictly between 0 and 1."""
    return (np.int64(word >> _u64(12)) + 0.5) * 2.0**-52


@partial(_inlined, fastmath={"contract"})
def _odd_series(x: float, terms: tuple[float, ...]) -> float:
    total = 0.0
    for term in terms:
        total = total * (x * x) + term
    return total * x


@_inlined
def _log(x: float) -> float:
    """For x = m·2ᵉ with m from √½ to √2, it is e·ln 2 + 2·artanh((m − 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (exponent << 52)).view(np.float64)
    return float(exponent) * math.log(2) + 2 * _odd_series((m - 1) / (m + 1), _ARCTANH)


@_inlined
def _exponential(word: Any) -> Any:
    return -_log(_uniform(word))


@_inlined
def _normal(word: Any) -> Any:
    """Box and Muller (1958)."""
    angle = math.pi * (_uniform(_word(word, 0)) - 0.5)
    return math.sqrt(2 * _exponential(word)) * _odd_series(angle, _SINE)


@_inlined
def _gamma_or_zero(word: Any, shape: float) -> Any:
    """One try of Marsaglia and Tsang's (2000) method, for shape ≥ 1. Under 5% are rejected."""
    d = shape - 1 / 3
    x = _normal(_word(word, 0))
    root = 1 + x / math.sqrt(9 * d)
    v = max(root * root * root, 1e-300)
    return d * v if -_exponential(_word(word, 1)) < x * x / 2 + d * (1 - v + _log(v)) else 0.0


@kernel
def _gamma(word: Any, shape: float) -> Any:
    while True:
        variate = _gamma_or_zero(word, shape)
        if variate > 0:
            return variate
        word = _word(word, 2)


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
def gammas(words: Seeds, shapes: Floats) -> Floats:
    """A variate from each word, for shapes of at least 1."""
    out = np.empty(len(words))
    for i in range(len(words)):
        out[i] = _gamma_or_zero(words[i], shapes[i])
    for i in range(len(words)):
        if out[i] == 0:
            out[i] = _gamma(_word(words[i], 2), shapes[i])
    return out


@kernel
def dirichlet(seeds: Seeds, alpha: Floats) -> Floats:
    """(cells, trials) probabilities."""
    out = np.empty((len(alpha), len(seeds)))
    for k in range(len(alpha)):
        if alpha[k] == 1:
            for t in range(len(seeds)):
                out[k, t] = _exponential(_word(seeds[t], k))
            continue
        shape = alpha[k] + (alpha[k] < 1)
        for t in range(len(seeds)):
            out[k, t] = _gamma_or_zero(_word(seeds[t], k), shape)
        for t in range(len(seeds)):
            if out[k, t] == 0:
                out[k, t] = _gamma(_word(_word(seeds[t], k), 2), shape)
    if alpha.min() < 1:
        _lower_shapes(seeds, alpha, out)
    scale = np.zeros(len(seeds))
    for k in range(len(alpha)):
        for t in range(len(seeds)):
            scale[t] += out[k, t]
    for t in range(len(seeds)):
        scale[t] = 1 / scale[t]
    for k in range(len(alpha)):
        for t in range(len(seeds)):
            out[k, t] *= scale[t]
    return out


@kernel
def _lower_shapes(seeds: Seeds, alpha: Floats, weights: Floats) -> None:
    """Gamma(a) is Gamma(a + 1)·U^(1/a). That may underflow, so a trial's greatest factor is 1."""
    logs, largest = np.zeros(weights.shape), np.full(len(seeds), -np.inf)
    for k in range(len(alpha)):
        power = (alpha[k] < 1) / alpha[k]
        for t in range(len(seeds)):
            logs[k, t] = -power * _exponential(_word(_word(seeds[t], k), 3))
            largest[t] = max(largest[t], logs[k, t])
    for k in range(len(alpha)):
        for t in range(len(seeds)):
            weights[k, t] *= math.exp(logs[k, t] - largest[t])


@_inlined
def _draw(word: Any, half: int) -> Any:
    return np.int32((word >> _u64(33 * half)) & _u64(0x7FFFFFFF))


@kernel
def multinomial(seeds: Seeds, n: int, mass: Floats, counts: Ints) -> None:
    """Fill `counts` (cells, trials) with n draws; `mass` has a column a trial, or one for all."""
    cells, columns = mass.shape
    # last[k] is the greatest draw that falls in a cell up to k.
    last, running = np.empty((cells, min(_TILE, len(seeds))), np.int32), np.empty(_TILE)
    for start in range(0, len(seeds), _TILE):
        tile = seeds[start : start + _TILE]
        if start < columns:
            running[:] = 0
            for k in range(cells):
                row = mass[k, start : start + _TILE]
                for t in range(len(row)):
                    running[t] += row[t]
                    last[k, t] = np.int32(np.floor(running[t] * _UNIT + 0.5) - 1)
                if columns == 1:
                    last[k] = last[k, 0]
        if cells <= _FEW_CELLS:
            _count_by_comparison(tile, n, last, counts, start)
        else:
            _count_by_search(tile, n, last, counts, start)


@kernel
def _count_by_comparison(seeds: Seeds, n: int, last: Ints, counts: Ints, start: int) -> None:
    cells, size = len(last), len(seeds)
    draws, beyond = np.empty((4, size), np.int32), np.zeros((cells + 1, size), np.int32)
    beyond[0] = n
    for done in range(0, n, 4):
        for t in range(size):
            one, other = _word(seeds[t], done // 2), _word(seeds[t], done // 2 + 1)
            draws[0, t], draws[1, t] = _draw(one, 0), _draw(one, 1)
            draws[2, t], draws[3, t] = _draw(other, 0), _draw(other, 1)
        draws[n - done :] = -1
        for k in range(cells - 1):
            for t in range(size):
                edge = last[k, t]
                passed = np.int32(draws[0, t] > edge) + np.int32(draws[1, t] > edge)
                passed += np.int32(draws[2, t] > edge) + np.int32(draws[3, t] > edge)
                beyond[k + 1, t] += passed
    for k in range(cells):
        row = counts[k, start:]
        for t in range(size):
            row[t] = beyond[k, t] - beyond[k + 1, t]


@kernel
def _count_by_search(seeds: Seeds, n: int, last: Ints, counts: Ints, start: int) -> None:
    counts[:, start : start + len(seeds)] = 0
    for t in range(len(seeds)):
        for j in range(n):
            draw = _draw(_word(seeds[t], j // 2), j % 2)
            low, size = 0, len(last)
            while size > 1:
                half = size // 2
                low += half * (draw > last[_u64(low + half - 1), t])
                size -= half
            counts[low, start + t] += 1


@kernel
def bootstrap(seeds: Seeds, parents: Ints, strata: Bools) -> Ints:
    """How often each point is drawn in resamples of the training sets `parents`.

    `seeds` is (trials, sets, resamples) and `parents` (trials, n, sets). Each stratum keeps its
    size. Returns (trials, n, sets · resamples).
    """
    (trials, sets, resamples), n = seeds.shape, parents.shape[1]
    out = np.zeros((trials, n, sets * resamples), np.uint8)
    at_once = max(1, min(trials * sets, _TILE_BYTES // (n * resamples)))
    pools = np.empty((at_once, n), np.uint32)  # each set's points, stratum by stratum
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
        counts = _count_places(group.ravel(), ends, n)
        for g in range(len(group)):
            t, s = divmod(first + g, sets)
            here, there = _u64(g * resamples), _u64(s * resamples)
            for place in range(ends[1, here]):
                point = pools[g, place]
                for r in range(resamples):
                    out[t, point, there + _u64(r)] += counts[place, here + _u64(r)]
    return out


@_inlined
def _place(bits: Any, draw: int, middle: Any, end: Any, nowhere: int) -> Any:
    """A place in the draw's own stratum, from 32 random bits."""
    low, high = (np.uint32(0), middle) if np.uint32(draw) < middle else (middle, end)
    place = low + ((bits * _u64(np.uint32(high - low))) >> _u64(32))
    return np.uint32(place) if np.uint32(draw) < end else np.uint32(nowhere)


@kernel
def _count_places(seeds: Seeds, ends: Ints, n: int) -> Ints:
    """(n + 1, seeds): how often each place is drawn. The last row takes the draws not wanted."""
    counts = np.zeros((n + 1, len(seeds)), np.uint8)
    places, short = np.empty((2, len(seeds)), np.uint32), np.empty((2, len(seeds)), np.uint8)
    for pair in range((n + 1) // 2):
        for r in range(len(seeds)):
            word, middle, end = _word(seeds[r], pair), ends[0, r], ends[1, r]
            places[0, r] = _place(word & _u64(0xFFFFFFFF), 2 * pair, middle, end, n)
            places[1, r] = _place(word >> _u64(32), 2 * pair + 1, middle, end, n)
        if n > _FEW_POINTS:
            for r in range(len(seeds)):
                counts[places[0, r], r] += 1
                counts[places[1, r], r] += 1
            continue
        for r in range(len(seeds)):
            short[0, r], short[1, r] = places[0, r], places[1, r]
        for i in range(n):
            place = np.uint8(i)
            for r in range(len(seeds)):
                counts[i, r] += np.uint8(short[0, r] == place) + np.uint8(short[1, r] == place)
    return counts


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
