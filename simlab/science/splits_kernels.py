"""From shuffled points to training sets."""

import numpy as np

from simlab.science.arrays import Ints, kernel


@kernel
def deal(orders: Ints, fold_at: Ints, folds: int, skip: int, sets: int) -> Ints:
    """Weights of `sets` training sets, after the first `skip`; each leaves out one fold.

    `orders` is (trials, repeats, n), and the point in place j of an order joins fold `fold_at[j]`.
    """
    trials, repeats, n = orders.shape
    weights = np.ones((trials, n, sets), np.uint8)
    for t in range(trials):
        for r in range(repeats):
            for j in range(n):
                column = r * folds + fold_at[j] - skip
                if 0 <= column < sets:
                    weights[t, np.uint32(orders[t, r, j]), column] = 0
    return weights
