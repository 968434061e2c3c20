"""The most that the jackknife can change the histogram rule's expected error, over all models."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, minimize
from scipy.special import gammaln, xlogy

from simlab.science.core.bins import BinCounts, BinDecision
from simlab.science.numerics.arrays import Floats

BinValue = Callable[[Floats, Floats], Floats]
"""Of one bin's masses, c·p and (1 − c)·q."""

_STEPS = 40


def error_difference(rule: BinDecision, base: BinDecision, n: int) -> BinValue:
    """What one bin adds to the expected error of `rule` less that of `base`, under full sampling.

    Both must ignore the class sizes.
    """
    total, v = np.tril_indices(n + 1)
    u = total - v
    counts = BinCounts([u[None], v[None]], [n - v, v])
    change = (rule(counts).astype(int) - base(counts))[0]
    u, v, change = (each[change != 0] for each in (u, v, change))
    log_ways = gammaln(n + 1) - gammaln(u + 1) - gammaln(v + 1) - gammaln(n - u - v + 1)

    def difference(a: Floats, b: Floats) -> Floats:
        a, b = a.clip(0)[..., None], b.clip(0)[..., None]
        log_chance = log_ways + xlogy(u, a) + xlogy(v, b) + xlogy(n - u - v, (1 - a - b).clip(0))
        return ((a - b) * change * np.exp(log_chance)).sum(axis=-1)

    return difference


def greatest_sum(value: BinValue, bins: int, c: float) -> float:
    """The maximum of Σ value(aᵢ, bᵢ) where Σ aᵢ = c and Σ bᵢ = 1 − c.

    It is the best of all distributions on a grid, refined by a local search.
    """
    shares, totals = np.linspace(0, 1, _STEPS + 1), np.array([[c], [1 - c]])
    table = value(*np.meshgrid(*(totals * shares), indexing="ij"))
    start = _best_on_grid(table, bins) / _STEPS

    def total(weights: Floats) -> float:
        return float(value(*(totals * weights.reshape(2, bins))).sum())

    if not (scale := abs(total(start))):
        return 0.0
    refined = minimize(
        lambda weights: -total(weights) / scale,
        start.ravel(),
        jac="3-point",
        method="SLSQP",
        bounds=[(0, 1)] * start.size,
        constraints=LinearConstraint(np.kron(np.eye(2), np.ones(bins)), 1, 1),
        tol=1e-14,
    ).x.reshape(2, bins)
    return max(total(start), total(refined / refined.sum(axis=1, keepdims=True)))


def _best_on_grid(table: Floats, bins: int) -> Floats:
    """(2, bins): the steps of each class that each bin gets, by dynamic programming."""
    best, size = [table], len(table)
    for _ in range(bins - 1):
        grown = np.full_like(table, -np.inf)
        for i, j in product(range(size), repeat=2):
            ahead = grown[i:, j:]
            np.maximum(ahead, table[i, j] + best[-1][: size - i, : size - j], out=ahead)
        best.append(grown)
    left, taken = np.array([size - 1, size - 1]), []
    for earlier in reversed(best[:-1]):
        within = np.s_[: left[0] + 1, : left[1] + 1]
        options = table[within] + earlier[within][::-1, ::-1]
        taken.append(np.array(np.unravel_index(options.argmax(), options.shape)))
        left = left - taken[-1]
    return np.array([*taken, left], float).T
