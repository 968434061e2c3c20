"""Negative binomial variates: Poisson counts whose rates are gamma variates.

Nearly every variate is settled by vector code without a branch, in single precision, which keeps
each cumulative probability right to about 10⁻⁶. That code also knows when it is in doubt, and
leaves those few variates to plain code. Each stage is a pass over a tile, since one long chain of
arithmetic would keep the processor waiting.
"""

import math
from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import to_uniform, word_at
from simlab.science.numerics.vector_memory import load, store
from simlab.science.numerics.vectors import WIDTH, anywhere, cast, spread, view, where

_TILE = 32 * WIDTH
_LOW_RATE = 10  # below it, a count is found by adding up probabilities
_FAR_TAIL = 1 - 2.0**-12  # past it, a sum in single precision might never reach its uniform
_BOOSTED = 0.5  # above this dispersion, Gamma(a) is Gamma(a + 1)·U^(1/a), which is rejected less

# Series, highest power first, that are exact to rounding on the ranges below.
_ARCTANH = tuple(2 / k for k in range(9, 0, -2))
_SINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(11, 0, -2))
_COSINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(12, -1, -2))
_POWER_OF_2 = tuple(math.log(2) ** k / math.factorial(k) for k in range(7, -1, -1))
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
def _halves(words: Any) -> tuple[Any, Any]:
    return cast(words >> 32, np.int32), cast(words, np.int32)


@inlined
def _uniform(bits: Any) -> Any:
    """It leaves the sign bit unused."""
    return spread(bits & 0x7FFFFFFF) * 2.0**-31 + 2.0**-32


@kernel
def _normal_pairs(words: Seeds, size: int, first: Floats, second: Floats) -> None:
    """Box and Muller (1958), on half a circle and with a random sign."""
    for at in range(0, size, WIDTH):
        high, low = _halves(load(words, at))
        store(first, at, -2 * _log(_uniform(high)))
        store(second, at, (_uniform(low) - 0.5) * math.pi)
    for at in range(0, size, WIDTH):
        radius, angle = math.sqrt(abs(load(first, at))), load(second, at)
        sign = cast(load(words, at), np.int32) & -(2**31)
        signed = view(view(radius, np.int32) ^ sign, np.float32)
        store(first, at, signed * _series(angle * angle, _COSINE))
        store(second, at, radius * angle * _series(angle * angle, _SINE))


@kernel
def _scale_by_gammas(
    words: Seeds, size: int, normals: Floats, dispersions: Floats, rates: Floats, room: Floats
) -> None:
    """Multiply each rate by a gamma variate of mean 1, by Marsaglia and Tsang's (2000) method.

    It proposes d·(1 + t)³ for t = x/√(9d), and rejects that with a chance that is below
    x²t²/(12·min(1, 1 + t)). The terms are multiplied by the dispersion, which may thus be 0.
    """
    cubes, tests = room[0], room[1]
    for at in range(0, size, WIDTH):
        high, low = _halves(word_at(load(words, at), 0))
        dispersion, x, test = load(dispersions, at), load(normals, at), _uniform(high)
        is_boosted = dispersion > _BOOSTED
        d = 1 + dispersion * (is_boosted - 1 / 3)
        t = x * math.sqrt(dispersion / (9 * d))
        is_sure = 12 * test * min(1 + t, 1) > x * x * t * t
        store(cubes, at, (1 + t) * (1 + t) * (1 + t))
        store(tests, at, where(is_sure, 0, test))
        if anywhere(is_boosted):
            d *= _exp(_log(_uniform(low)) * (dispersion * is_boosted))
        store(rates, at, load(rates, at) * d)
    for at in range(0, size, WIDTH):
        if anywhere(load(tests, at)):
            for i in range(at, at + WIDTH):
                if tests[i]:
                    d = 1 / dispersions[i] + (dispersions[i] > _BOOSTED) - 1 / 3
                    cubes[i] = _accepted_cube(word_at(words[i], 2), d, normals[i], tests[i])
    for at in range(0, size, WIDTH):
        store(rates, at, load(rates, at) * load(cubes, at))


@kernel
def _accepted_cube(word: Any, d: float, normal: float, uniform: float) -> float:
    x, test = np.float64(normal), np.float64(uniform)
    while True:
        t = x / math.sqrt(9 * d)
        if 12 * test * min(1 + t, 1) > x * x * t * t or (
            t > -1 and 1 - test < math.exp(3 * d * (math.log1p(t) - t + t * t / 2 - t**3 / 3))
        ):
            return (1 + t) ** 3
        radius = math.sqrt(-2 * math.log(to_uniform(word_at(word, 0))))
        x = radius * math.sin(math.pi * (to_uniform(word_at(word, 1)) - 0.5))
        test, word = to_uniform(word_at(word, 2)), word_at(word, 3)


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
    """The counts at Φ(normal), where the rate is not low. `size` is a multiple of WIDTH."""
    doubts = room[0]
    for at in range(0, size, WIDTH):
        given = load(rates, at)
        rate = max(given, _LOW_RATE)
        # From 2²³ on, every number in single precision is whole.
        small = min(rate, 2.0**23)
        fraction = small - _floor(small)
        least, most = _excess(rate, load(normals, at))
        least, most = _floor(least + fraction), _floor(most + fraction)
        store(out, at, cast(rate - fraction, np.float64) + cast(least, np.float64))
        store(doubts, at, where(rate > given, 0, most - least))
    for at in range(0, size, WIDTH):
        if anywhere(load(doubts, at)):
            for i in range(at, at + WIDTH):
                if doubts[i]:
                    level = math.erfc(-np.float64(normals[i]) / math.sqrt(2)) / 2
                    out[i] = _quantile(rates[i], level, max(out[i], 0), out[i] + doubts[i])


@kernel
def _low_counts(words: Seeds, size: int, rates: Floats, out: Floats, room: Floats) -> None:
    """Replace the counts whose rates are low."""
    masses, levels = room[0], room[1]
    for at in range(0, size, WIDTH):
        is_low = spread(_LOW_RATE) > load(rates, at)
        if anywhere(is_low):
            store(masses, at, _exp(-1 * load(rates, at)) * is_low)
            is_low *= _uniform(cast(word_at(load(words, at), 1), np.int32))
        store(levels, at, is_low)
    for at in range(0, size, WIDTH):
        level, mass = load(levels, at), load(masses, at)
        if not anywhere(level):
            continue
        rate, count, k = load(rates, at), spread(0), np.float32(1)
        is_far = level > _FAR_TAIL
        left = where(is_far, 0, level) - mass
        while anywhere(left > 0):
            mass *= left > 0  # or else it would become subnormal
            for _ in range(4):
                count += left > 0
                mass *= rate * (np.float32(1) / k)
                left -= mass
                k += np.float32(1)
        store(out, at, where(level, cast(count, np.float64), load(out, at)))
        if anywhere(is_far):
            for i in range(at, at + WIDTH):
                if levels[i] > _FAR_TAIL:
                    finer = 1 - (1 - _FAR_TAIL) * to_uniform(word_at(words[i], 3))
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

    Each is a function of the word in its place of that seed's stream. Its mean is multiplied by
    the seed's scale.
    """
    k = means.shape[1]
    out = np.empty(len(seeds) * k + WIDTH)
    words, tile = np.zeros(_TILE, np.uint64), np.zeros((6, _TILE), np.float32)
    rates, spreads, first, second, room = tile[0], tile[1], tile[2], tile[3], tile[4:]
    point = column = 0
    for start in range(0, len(seeds) * k, _TILE):
        size, filled = min(_TILE, len(seeds) * k - start), 0
        while filled < size:
            run = min(k - column, size - filled)
            seed, scale, row = seeds[point], scales[point], rows[point]
            for j in range(run):
                to, of = np.uint64(filled + j), np.uint64(column + j)
                words[to] = word_at(seed, places[row, of])
                rates[to], spreads[to] = scale * means[row, of], dispersions[row, of]
            filled += run
            point, column = (point + 1, 0) if column + run == k else (point, column + run)
        size = -(-size // WIDTH) * WIDTH
        _normal_pairs(words, size, first, second)
        _scale_by_gammas(words, size, first, spreads, rates, room)
        poisson_quantiles(rates, second, size, out[start:], room)
        _low_counts(words, size, rates, out[start:], room)
    return out[:-WIDTH].reshape(len(seeds), k)
