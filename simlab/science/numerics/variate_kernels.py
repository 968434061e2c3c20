"""Everything that turns seeds into words and continuous variates.

Each variate is a pure function of one word; if it needs more, it takes that word as the seed of a
stream of its own. Variates are made without branches or calls to the C library, so that a loop over
them runs on the processor's vector units.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import to_uniform, word_at

_TILE = 480  # trials whose weights stay in the nearest caches
# Series in x², highest power first, that are exact to rounding on the ranges below.
_ARCTANH = tuple(1 / k for k in range(19, 0, -2))
_SINE = tuple((-1) ** (k // 2) / math.factorial(k) for k in range(21, 0, -2))
_ROOT_HALF_BITS = int(np.float64(0.5**0.5).view(np.int64))


@partial(inlined, fastmath={"contract"})
def _odd_series(x: float, terms: tuple[float, ...]) -> float:
    total = 0.0
    for term in terms:
        total = total * (x * x) + term
    return total * x


@inlined
def _log(x: float) -> float:
    """For x = m·2ᵉ with m from √½ to √2, it is e·ln 2 + 2·artanh((m − 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (exponent << 52)).view(np.float64)
    return float(np.int32(exponent)) * math.log(2) + 2 * _odd_series((m - 1) / (m + 1), _ARCTANH)


@inlined
def _exponential(word: Any) -> Any:
    return -_log(to_uniform(word))


@inlined
def _normal(word: Any) -> Any:
    """Box and Muller (1958)."""
    return math.sqrt(2 * _exponential(word)) * _sine(word_at(word, 0))


@inlined
def _sine(word: Any) -> Any:
    return _odd_series(math.pi * (to_uniform(word) - 0.5), _SINE)


@inlined
def _gamma_or_zero(word: Any, shape: float) -> Any:
    """One try of Marsaglia and Tsang's (2000) method, for shape ≥ 1. Under 5% are rejected."""
    d = shape - 1 / 3
    x = _normal(word_at(word, 0))
    root = 1 + x / math.sqrt(9 * d)
    v = max(root * root * root, 1e-300)
    return d * v if -_exponential(word_at(word, 1)) < x * x / 2 + d * (1 - v + _log(v)) else 0.0


@kernel
def _gamma(word: Any, shape: float) -> Any:
    while True:
        variate = _gamma_or_zero(word, shape)
        if variate > 0:
            return variate
        word = word_at(word, 2)


@kernel
def words_at(seed: Any, indices: Ints) -> Seeds:
    out = np.empty(len(indices), np.uint64)
    for i in range(len(indices)):
        out[i] = word_at(seed, indices[i])
    return out


@kernel
def salted(seeds: Seeds, salt: Any) -> Seeds:
    out = np.empty(len(seeds), np.uint64)
    for t in range(len(seeds)):
        out[t] = word_at(seeds[t] ^ salt, 0)
    return out


@kernel
def words(seeds: Seeds, start: int, stop: int) -> Seeds:
    out = np.empty((len(seeds), stop - start), np.uint64)
    for t in range(len(seeds)):
        for j in range(stop - start):
            out[t, j] = word_at(seeds[t], start + j)
    return out


@kernel
def uniforms(seeds: Seeds, count: int) -> Floats:
    out = np.empty((len(seeds), count))
    for t in range(len(seeds)):
        for j in range(count):
            out[t, j] = to_uniform(word_at(seeds[t], j))
    return out


@kernel
def normals(seeds: Seeds, count: int) -> Floats:
    """Rows may be too short to vectorise, so the words of several are gathered first."""
    out, rows = np.empty((len(seeds), count)), max(1, _TILE // max(1, count))
    for first in range(0, len(seeds), rows):
        gathered = words(seeds[first : first + rows], 0, count).ravel()
        variates = out[first : first + rows].ravel()
        # The steps of `_normal`. In loops this short, a processor works on several turns at once.
        for at in range(len(gathered)):
            variates[at] = _exponential(gathered[at])
        for at in range(len(gathered)):
            gathered[at] = word_at(gathered[at], 0)
        for at in range(len(gathered)):
            variates[at] = math.sqrt(2 * variates[at]) * _sine(gathered[at])
    return out


@kernel
def gammas(words: Seeds, shapes: Floats) -> Floats:
    """A variate from each word, for shapes of at least 1."""
    out = np.empty(len(words))
    for i in range(len(words)):
        out[i] = _gamma_or_zero(words[i], shapes[i])
    for i in range(len(words)):
        if out[i] == 0:
            out[i] = _gamma(word_at(words[i], 2), shapes[i])
    return out


@kernel
def dirichlet(seeds: Seeds, alpha: Floats) -> Floats:
    """(cells, trials) probabilities."""
    out = np.empty((len(alpha), len(seeds)))
    for start in range(0, len(seeds), _TILE):
        weights = _dirichlet_weights(seeds[start : start + _TILE], alpha)
        scale = np.zeros(weights.shape[1])
        for k in range(len(alpha)):
            for t in range(len(scale)):
                scale[t] += weights[k, t]
        for t in range(len(scale)):
            scale[t] = 1 / scale[t]
        for k in range(len(alpha)):
            row = out[k, start:]
            for t in range(len(scale)):
                row[t] = weights[k, t] * scale[t]
    return out


@kernel
def _dirichlet_weights(seeds: Seeds, alpha: Floats) -> Floats:
    out = np.empty((len(alpha), len(seeds)))
    for k in range(len(alpha)):
        if alpha[k] == 1:
            for t in range(len(seeds)):
                out[k, t] = _exponential(word_at(seeds[t], k))
            continue
        shape = alpha[k] + (alpha[k] < 1)
        for t in range(len(seeds)):
            out[k, t] = _gamma_or_zero(word_at(seeds[t], k), shape)
        for t in range(len(seeds)):
            if out[k, t] == 0:
                out[k, t] = _gamma(word_at(word_at(seeds[t], k), 2), shape)
    if alpha.min() < 1:
        _lower_shapes(seeds, alpha, out)
    return out


@kernel
def _lower_shapes(seeds: Seeds, alpha: Floats, weights: Floats) -> None:
    """Gamma(a) is Gamma(a + 1)·U^(1/a). That may underflow, so a trial's greatest factor is 1."""
    logs, largest = np.zeros(weights.shape), np.full(len(seeds), -np.inf)
    for k in range(len(alpha)):
        power = (alpha[k] < 1) / alpha[k]
        for t in range(len(seeds)):
            logs[k, t] = -power * _exponential(word_at(word_at(seeds[t], k), 3))
            largest[t] = max(largest[t], logs[k, t])
    for k in range(len(alpha)):
        for t in range(len(seeds)):
            weights[k, t] *= math.exp(logs[k, t] - largest[t])
