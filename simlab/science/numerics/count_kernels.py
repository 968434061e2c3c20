"""Negative binomial variates: Poisson counts whose rates are gamma variates.

Nearly every variate is settled by vector code without a branch, in single precision, which keeps
each cumulative probability right to about 10⁻⁶. That code also knows when it is in doubt, and
leaves those few variates to plain code. Each stage is a pass over a tile, since one long chain of
arithmetic would keep the processor waiting. A variate follows from a word of 64 bits, whose halves
are in the two rows of `words`.
"""

import math
from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import to_uniform, word_at
from simlab.science.numerics.vector_memory import load, store
from simlab.science.numerics.vectors import WIDTH, anywhere, cast, spread, view, where

_TILE = 64 * WIDTH
_STEP = 0x9E3779B9
_LOW_RATE = 10  # up to it, a count is found by adding up probabilities
_FAR_TAIL = 1 - 2.0**-12  # past it, a sum in single precision might never reach its uniform
_BOOSTED = 1  # above this dispersion, Gamma(a) is drawn as Gamma(a + 1)·U^(1/a)

# Series, highest power first, that are exact to rounding on the ranges below.
_ARCTANH = tuple(2 / k for k in range(7, 0, -2))
_SINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(11, 0, -2))
_COSINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(12, -1, -2))
_POWER_OF_2 = tuple(math.log(2) ** k / math.factorial(k) for k in range(6, -1, -1))
_OVER_FACTORIAL = np.array([1 / math.factorial(k) for k in range(32)], np.float32)
_BITS_OF_ROOT_HALF = np.float32(0.5**0.5).view(np.int32)


@inlined
def _series(x: Any, terms: tuple[float, ...]) -> Any:
    total = terms[0] * x + terms[1]
    for term in terms[2:]:
        total = total * x + term
    return total


@inlined
def _log(x: Any) -> Any:
    """For x = m·2ᵉ with m from √½ to √2, it is e·ln 2 + 2·artanh((m − 1)/(m + 1))."""
    bits = view(x, np.int32)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> 23
    m = view(bits - (exponent << 23), np.float32)
    z = (m - 1) / (m + 1)
    return spread(exponent) * math.log(2) + z * _series(z * z, _ARCTANH)


@inlined
def _exp(x: Any) -> Any:
    """For x ≤ 0. It stops at 2⁻⁶⁰, so that no product is subnormal, which would be slow."""
    power = max(x * math.log2(math.e), -60)
    whole = cast(power - 0.5, np.int32)
    return _series(power - spread(whole), _POWER_OF_2) * view((whole + 127) << 23, np.float32)


@inlined
def _mixed(z: Any) -> Any:
    """MurmurHash3's finaliser. Vectors of 32 bits multiply five times as fast as those of 64."""
    z = (z ^ (z >> 16)) * 0x85EBCA6B
    z = (z ^ (z >> 13)) * 0xC2B2AE35
    return z ^ (z >> 16)


@inlined
def _uniform(bits: Any) -> Any:
    """It leaves the top bit unused."""
    return spread(view(bits & 0x7FFFFFFF, np.int32)) * 2.0**-31 + 2.0**-32


@inlined
def _further_uniform(words: Ints, at: int, number: int) -> Any:
    return _uniform(_mixed(load(words, (0, at)) * (number * _STEP) + load(words, (1, at))))


@kernel
def _normal_pairs(words: Ints, size: int, first: Floats, second: Floats) -> None:
    """Scramble the words, one to one, and make two normals of each (Box and Muller 1958)."""
    for at in range(0, size, WIDTH):
        key = _mixed(load(words, (1, at)))
        high = _mixed(load(words, (0, at)) ^ key)
        low = _mixed(high + key)
        store(words, (0, at), high)
        store(words, (1, at), low)
        store(first, at, -2 * _log(_uniform(high)))
        store(second, at, (_uniform(low) - 0.5) * math.pi)
    for at in range(0, size, WIDTH):
        radius, angle = math.sqrt(abs(load(first, at))), load(second, at)
        # The angle covers half a circle, and its spare bit says which.
        signed = view(view(radius, np.uint32) ^ (load(words, (1, at)) & 2**31), np.float32)
        store(first, at, signed * _series(angle * angle, _COSINE))
        store(second, at, radius * angle * _series(angle * angle, _SINE))


@kernel
def _try_gammas(words: Ints, size: int, normals: Floats, dispersions: Floats, out: Floats) -> None:
    """One try of Marsaglia and Tsang's (2000) method for a mean of 1, or −1 where it fails.

    It proposes d·(1 + t)³ for t = x/√(9d), and rejects that with a chance that is below
    x²t²/(12·min(1, 1 + t)). Here d is multiplied by the dispersion, which may thus be 0.
    """
    for at in range(0, size, WIDTH):
        dispersion, x = load(dispersions, at), load(normals, at)
        is_boosted, test = dispersion > _BOOSTED, _further_uniform(words, at, 1)
        d = 1 + dispersion * (is_boosted - 1 / 3)
        root = 1 + x * math.sqrt(dispersion / (9 * d))
        t, variate = root - 1, d * root * root * root
        is_doubted = x * x * t * t > 12 * test * min(root, 1)
        if anywhere(is_doubted):
            rest = _log(max(root, 1e-30)) - t * (1 - t * (1 / 2 - t * (1 / 3)))
            is_rejected = (dispersion * _log(1 - test) > 3 * d * rest) + (spread(0) > root)
            variate = where(is_doubted * is_rejected, -1, variate)
        store(out, at, variate)
    for at in range(0, size, WIDTH):
        exponent = load(dispersions, at) * (load(dispersions, at) > _BOOSTED)
        if anywhere(exponent):
            power = _log(_further_uniform(words, at, 2)) * exponent
            store(out, at, load(out, at) * _exp(power))


@kernel
def _redraw_failures(words: Ints, size: int, dispersions: Floats, gammas: Floats) -> None:
    """They are gathered, so that each further try fills its vectors."""
    places, own_words = np.empty(size + 1, np.int32), np.empty((2, size), np.uint32)
    room, count = np.empty((4, size), np.float32), 0
    for at in range(0, size, WIDTH):
        if anywhere(spread(0) > load(gammas, at)):
            for i in range(at, at + WIDTH):
                places[np.uint64(count)] = i
                count += gammas[np.uint64(i)] < 0
    attempt = 0
    while count:
        attempt, padded = attempt + 1, -(-count // WIDTH) * WIDTH
        for j in range(padded):
            i = places[min(j, count - 1)]
            own_words[0, j], own_words[1, j] = words[0, i], words[1, i] + attempt * _STEP
            room[0, j] = dispersions[i]
        _normal_pairs(own_words, padded, room[1], room[2])
        _try_gammas(own_words, padded, room[1], room[0], room[3])
        tried, count = count, 0
        for j in range(tried):
            gammas[places[j]], places[count] = room[3, j], places[j]
            count += room[3, j] < 0


@inlined
def _excess(rate: Any, w: Any) -> tuple[Any, Any]:
    """Bounds on how far the Poisson quantile at Φ(w), before it is rounded down, passes the rate.

    The expansion is that of Giles (2016), Algorithm 955, with a wider margin in the tails.
    """
    root, square = math.sqrt(rate), w * w
    inverse = 1 / root
    middle = root * w + (1 / 3 + square * (1 / 6)) - w * (1 / 36 + square * (1 / 72)) * inverse
    margin = (1 / 40 + square * (1 / 80 + square * (1 / 100))) * inverse * inverse
    return middle - margin, middle + margin


@inlined
def _floor(x: Any) -> Any:
    whole = spread(cast(x, np.int32))
    return whole - (whole > x)


@kernel
def poisson_quantiles(rates: Floats, normals: Floats, size: int, out: Floats, room: Floats) -> None:
    """The counts at Φ(normal), or 0 where the rate is low. `size` is a multiple of WIDTH."""
    doubts = room[0]
    for at in range(0, size, WIDTH):
        given = load(rates, at)
        if not anywhere(given > _LOW_RATE):
            store(doubts, at, spread(0))
            store(out, at, cast(0, np.float64))
            continue
        rate, is_high = max(given, _LOW_RATE), given > _LOW_RATE
        # From 2²³ on, every number in single precision is whole.
        small = min(rate, 2.0**23)
        fraction = small - _floor(small)
        least, most = _excess(rate, load(normals, at))
        least, most = _floor(least + fraction), _floor(most + fraction)
        whole, rest = where(is_high, rate - fraction, 0), where(is_high, least, 0)
        store(out, at, cast(whole, np.float64) + cast(rest, np.float64))
        store(doubts, at, where(is_high, most - least, 0))
    for at in range(0, size, WIDTH):
        if anywhere(load(doubts, at)):
            for i in range(at, at + WIDTH):
                if doubts[i]:
                    level = math.erfc(-np.float64(normals[i]) / math.sqrt(2)) / 2
                    out[i] = _quantile(rates[i], level, max(out[i], 0), out[i] + doubts[i])


@kernel
def _low_counts(words: Ints, size: int, rates: Floats, out: Floats, room: Floats) -> None:
    """Add the counts whose rates are low."""
    zeros, levels = room[0], room[1]
    for at in range(0, size, WIDTH):
        is_low = where(load(rates, at) > _LOW_RATE, spread(0), 1)
        if anywhere(is_low):
            store(zeros, at, _exp(-1 * load(rates, at)) * is_low)
            is_low *= _further_uniform(words, at, 3)
        store(levels, at, is_low)
    for at in range(0, size, WIDTH):
        level = load(levels, at)
        if not anywhere(level):
            continue
        rate, power, is_far = load(rates, at), load(zeros, at), level > _FAR_TAIL
        surplus, count, k = power - where(is_far, 0, level), cast(0, np.int32), 0
        while anywhere(spread(0) > surplus):
            power *= spread(0) > surplus  # or else it would become subnormal
            for _ in range(4):
                count -= view(surplus, np.int32) >> 31
                power, k = power * rate, k + 1
                surplus += power * _OVER_FACTORIAL[k]
        store(out, at, load(out, at) + cast(count, np.float64))
        if anywhere(is_far):
            for i in range(at, at + WIDTH):
                if levels[i] > _FAR_TAIL:
                    word = np.uint64(words[0, i]) << np.uint64(32) | np.uint64(words[1, i])
                    finer = 1 - (1 - _FAR_TAIL) * to_uniform(word_at(word, 0))
                    out[i] = _quantile(rates[i], finer, 0.0, 6.0 * _LOW_RATE)


@kernel
def _quantile(given: float, level: float, least: float, most: float) -> float:
    """The Poisson quantile, which is known to be from `least` to `most`."""
    rate, count = np.float64(given), least
    mass = math.exp((count * math.log(rate) if count else 0) - rate - math.lgamma(count + 1))
    below, term, k, inverse = mass, mass, count, 1 / rate
    while term > 1e-16 * below and k > 0:
        term *= k * inverse
        below, k = below + term, k - 1
    while below < level and count < most:
        count += 1
        mass *= rate / count
        below += mass
    return count


@kernel
def negative_binomials(
    seeds: Seeds, scales: Floats, rows: Ints, places: Ints, means: Floats, dispersions: Floats
) -> Floats:
    """(seeds, k) counts. A seed's are those of its row of the (rows, k) arrays.

    Each is a function of its seed and its place, which has 32 bits, as do the means and
    dispersions. Its mean is multiplied by the seed's scale.
    """
    k = means.shape[1]
    out = np.empty(len(seeds) * k + WIDTH)
    words, tile = np.zeros((2, _TILE), np.uint32), np.zeros((6, _TILE), np.float32)
    rates, spreads, first, second, room = tile[0], tile[1], tile[2], tile[3], tile[4:]
    point = column = 0
    for start in range(0, len(seeds) * k, _TILE):
        size, filled = min(_TILE, len(seeds) * k - start), 0
        while filled < size:
            run = min(k - column, size - filled)
            seed, scale, row = seeds[point], np.float32(scales[point]), rows[point]
            high, low = np.uint32(seed >> np.uint64(32)), np.uint32(seed)
            to, of = np.uint64(filled), np.uint64(column)
            for j in range(np.uint64(run)):
                words[0, to + j], words[1, to + j] = high, low + places[row, of + j] * _STEP
            for j in range(np.uint64(run)):
                rates[to + j] = scale * means[row, of + j]
                spreads[to + j] = dispersions[row, of + j]
            filled += run
            point, column = (point + 1, 0) if column + run == k else (point, column + run)
        size = -(-size // WIDTH) * WIDTH
        _normal_pairs(words, size, first, second)
        _try_gammas(words, size, first, spreads, room[0])
        _redraw_failures(words, size, spreads, room[0])
        for at in range(0, size, WIDTH):
            store(rates, at, load(rates, at) * load(room, (0, at)))
        poisson_quantiles(rates, second, size, out[start:], room)
        _low_counts(words, size, rates, out[start:], room)
    return out[:-WIDTH].reshape(len(seeds), k)
