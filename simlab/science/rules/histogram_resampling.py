"""The histogram rule over every resample of a sample at once.

`tie` is the chance that a tied bin takes class 1.
"""

from collections.abc import Iterator

import numpy as np

from simlab.science.core.bins import BinCounts
from simlab.science.core.confusion import Confusion
from simlab.science.core.splits import EveryFold, EverySplit
from simlab.science.numerics import urns_kernels as kernels
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.urns import FIXED, WITHOUT_REPLACEMENT


def bootstrap_vote(counts: BinCounts, stratify: bool, tie: float) -> Floats:
    """(bins, columns): the chance that the rule says class 1 on one bootstrap sample."""
    return _class1_wins(counts, (counts.n0, counts.n1), FIXED, stratify, tie)


def bin_mistakes(splits: EverySplit, counts: BinCounts, tie: float) -> Confusion:
    """Expected held-out mistakes in each bin, (2, bins, columns), and tests, (2, columns).

    A held-out point meets a classifier trained on a draw from the other n − 1 points.
    """
    sizes = np.stack([counts.n0, counts.n1]).astype(np.int64)
    wrong, tested = np.zeros((2, *counts.u.shape)), np.zeros(sizes.shape)
    if isinstance(splits, EveryFold):
        step, plans = WITHOUT_REPLACEMENT, list(_sorts_of_fold(splits, sizes))
    else:
        step, plans = FIXED, [(_out_of_bag(sizes, splits.stratify), sizes)]
    for held_out, draws in plans:
        if not held_out.any():
            continue
        says1 = [
            _class1_wins(counts.less_one(label), draws, step, splits.stratify, tie)
            for label in (0, 1)
        ]
        wrong[0] += held_out[0] * counts.u * says1[0]
        wrong[1] += held_out[1] * counts.v * (1 - says1[1])
        tested += held_out * sizes
    return Confusion(wrong, tested)


def _out_of_bag(sizes: Ints, stratify: bool) -> Floats:
    """(2, columns): in proportion to the chance that a point of each class is left out."""
    if not stratify:
        return np.ones(sizes.shape)
    return (1 - 1 / np.maximum(sizes, 1)) ** sizes


def _sorts_of_fold(splits: EveryFold, sizes: Ints) -> Iterator[tuple[Floats, Ints]]:
    """The chance that a point of each class is in a fold of one sort, and its training sizes.

    Points are dealt in turn, class 0 first, so the folds come in at most three sorts.
    """
    k, n = splits.folds, sizes.sum(axis=0)
    dealt_first = sizes[0] if splits.stratify else n
    edges = np.sort([0 * n, dealt_first % k, n % k, 0 * n + k], axis=0)
    for fold, folds in zip(edges[:-1], np.diff(edges, axis=0), strict=True):
        size0, size = (dealt_first - fold + k - 1) // k, (n - fold + k - 1) // k
        left_out = np.stack([size0, size - size0])
        if splits.stratify:
            yield folds * left_out / np.maximum(sizes, 1), sizes - left_out
        else:
            yield np.stack([folds * size / n] * 2), sizes - left_out


def _class1_wins(
    pool: BinCounts, draws: Ints | tuple[Ints, Ints], step: float, stratify: bool, tie: float
) -> Floats:
    sizes = (pool.n0, pool.n1, *draws) if stratify else (pool.n0 + pool.n1, 0, sum(draws), 0)
    cases = np.stack(np.broadcast_arrays(pool.u, pool.v, *sizes), axis=-1, dtype=np.int64)
    return kernels.class1_wins(cases.reshape(-1, 6), step, stratify, tie).reshape(pool.u.shape)
