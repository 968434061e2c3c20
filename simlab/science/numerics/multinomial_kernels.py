"""Counts of n draws over cells. The innermost axis runs over trials."""

import math
from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, Seeds, inlined, kernel
from simlab.science.numerics.splitmix import to_uniform, word_at
from simlab.science.numerics.vector_memory import load, load_part, store, store_part
from simlab.science.numerics.vectors import WIDTH, cast

Groups = tuple[Floats, ...]
"""Each is (cells, columns), and has its row of `shares`. There is a column a trial, or one."""

_u64 = np.uint64
_UNIT = 2.0**31  # bin probabilities are resolved to one part in this
_TILE = 256  # trials whose thresholds fit the nearest caches
_FEW_CELLS = 128  # up to here, comparing with every threshold beats a binary search


@inlined
def _draw(word: Any, half: int) -> Any:
    return np.int32((word >> _u64(33 * half)) & _u64(0x7FFFFFFF))


@kernel
def multinomial(seeds: Seeds, n: int, shares: Floats, groups: Groups, counts: Ints) -> None:
    """Fill `counts` (cells, trials) with n draws over the cells of all the groups in turn."""
    cells, columns = len(counts), shares.shape[1]
    # last[k] is the greatest draw that falls in a cell up to k.
    lanes = min(_TILE, -(-len(seeds) // WIDTH) * WIDTH if cells <= _FEW_CELLS else len(seeds))
    last, running = np.zeros((cells, lanes), np.int32), np.empty(_TILE)
    for start in range(0, len(seeds), _TILE):
        tile = seeds[start : start + _TILE]
        if start < columns:
            running[:] = 0
            for k in range(cells):
                g, i = divmod(k, len(groups[0]))
                share, row = shares[g, start : start + _TILE], groups[g][i, start:]
                for t in range(len(share)):
                    running[t] += share[t] * row[t]
                    last[k, t] = np.int32(np.floor(running[t] * _UNIT + 0.5) - 1)
                if columns == 1:
                    last[k] = last[k, 0]
        if cells <= _FEW_CELLS:
            _count_by_comparison(tile, n, last, counts, start)
        else:
            _count_by_search(tile, n, last, counts, start)


@kernel
def _count_by_comparison(seeds: Seeds, n: int, last: Ints, counts: Ints, start: int) -> None:
    cells, draws = len(last), np.empty((n + 1, WIDTH), np.int32)
    for t in range(0, len(seeds), WIDTH):
        own = load_part(seeds, t, 0)
        for j in range(0, n, 2):
            word = word_at(own, j // 2)
            store(draws, j, cast(word, np.int32) & 0x7FFFFFFF)
            store(draws, j + 1, cast(word >> 33, np.int32))
        from_here = cast(n, np.int32)
        for k in range(0, cells, 4):
            edges = (
                load(last, (k, t)),
                load(last, (min(k + 1, cells - 1), t)),
                load(last, (min(k + 2, cells - 1), t)),
                load(last, (min(k + 3, cells - 1), t)),
            )
            a = b = c = d = cast(0, np.int32)
            for j in range(n):
                draw = load(draws, j)
                a, b = a + (draw > edges[0]), b + (draw > edges[1])
                c, d = c + (draw > edges[2]), d + (draw > edges[3])
            for cell, later in enumerate((a, b, c, d), k):
                if cell < cells:
                    inside = from_here - later if cell < cells - 1 else from_here
                    store_part(counts, (cell, start + t), cast(inside, counts.dtype))
                from_here = later


@kernel
def _count_by_search(seeds: Seeds, n: int, last: Ints, counts: Ints, start: int) -> None:
    """The trials' searches advance together, so that none waits for its own last step."""
    counts[:, start : start + len(seeds)] = 0
    draws, low = np.empty(len(seeds), np.int32), np.empty(len(seeds), np.uint32)
    for j in range(n):
        for t in range(len(seeds)):
            draws[t], low[t] = _draw(word_at(seeds[t], j // 2), j % 2), 0
        size = len(last)
        while size > 1:
            half = size // 2
            for t in range(len(seeds)):
                low[t] += half * (draws[t] > last[low[t] + _u64(half - 1), t])
            size -= half
        for t in range(len(seeds)):
            counts[low[t], start + t] += 1


@kernel
def multinomial_by_cell(seeds: Seeds, n: int, shares: Floats, groups: Groups, counts: Ints) -> None:
    """As `multinomial`, in a time that does not grow with n: each cell's count is a binomial."""
    cells, columns = len(counts), shares.shape[1]
    mass, from_here = np.empty(cells), np.zeros(cells + 1)
    for t in range(len(seeds)):
        column, left = min(t, columns - 1), n
        for k in range(cells - 1, -1, -1):
            g, i = divmod(k, len(groups[0]))
            mass[k] = shares[g, column] * groups[g][i, column]
            from_here[k] = from_here[k + 1] + mass[k]
        for k in range(cells):
            word, share = word_at(seeds[t], k), mass[k] / from_here[k] if left else 0.0
            if share <= 0.5:
                counts[k, t] = _binomial(word, left, share)
            else:
                counts[k, t] = left - _binomial(word, left, from_here[k + 1] / from_here[k])
            left -= counts[k, t]


@kernel
def _binomial(word: Any, n: int, p: float) -> int:
    """For p ≤ ½: by inversion, or for a mean of 10 or more by Hörmann's (1993) BTRS."""
    odds = p / (1 - p)
    if n * p < 10:
        k, rest, term = 0, to_uniform(word), math.exp(n * math.log1p(-p))
        while rest > term > 0 and k < n:
            k, rest, term = k + 1, rest - term, term * odds * (n - k) / (k + 1)
        return k
    spread, mode = math.sqrt(n * p * (1 - p)), int((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * p
    while True:
        u, v, word = to_uniform(word) - 0.5, to_uniform(word_at(word, 0)), word_at(word, 1)
        margin = 0.5 - abs(u)
        k = math.floor((2 * a / margin + b) * u + n * p + 0.5)
        if not 0 <= k <= n:
            continue
        if margin >= 0.07 and v <= 0.92 - 4.2 / b:
            return k
        log_ratio = math.lgamma(mode + 1) + math.lgamma(n - mode + 1) + (k - mode) * math.log(odds)
        log_ratio -= math.lgamma(k + 1) + math.lgamma(n - k + 1)
        if math.log(v * (2.83 + 5.1 / b) * spread / (a / margin**2 + b)) <= log_ratio:
            return k
