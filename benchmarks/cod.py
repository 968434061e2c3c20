"""Every pair of a binary table's columns as predictors, in simlab and in a NumPy loop.

    python benchmarks/cod.py TABLE

TABLE has a row for each sample, a `label` column, and columns of 0s and 1s. A pair's score is its
resubstitution CoD. Rates are pairs per CPU second, without start-up or reading the table; simlab's
includes packing the columns, scheduling and ranking. The loop is timed on a random sample of the
pairs, and also scores the pairs that simlab ranks highest, which must agree.
"""

import sys
import time
from pathlib import Path

import numpy as np

from simlab.science.cod.scoring import estimated_cods
from simlab.workflows.cod.search import plan, run_search
from simlab.workflows.cod.table import CodedColumns, read_columns


def simlab_rate(columns: CodedColumns, repeats: int = 10) -> tuple[float, np.ndarray, np.ndarray]:
    """Pairs per CPU second; and the best pairs, with their errors."""
    seconds = []
    for _ in range(1 + repeats):  # the first compiles
        start = time.process_time()
        search = plan(columns, size=2, estimator="resub", top=10, permutations=0, seed=0)
        (ranking,) = run_search(search, workers=1, client=None).rankings
        seconds.append(time.process_time() - start)
    return search.sets / np.median(seconds[1:]), ranking.sets, ranking.errors


def bincount_cods(x: np.ndarray, y: np.ndarray, pairs: list[list[int]]) -> list[float]:
    """`x` is (columns, samples). What depends on one column alone is done ahead of the loop."""
    first, baseline = 2 * x + 4 * y, np.bincount(y).min()
    cods = []
    for i, j in pairs:
        counts = np.bincount(first[i] + x[j], minlength=8)
        cods.append(1 - np.minimum(counts[:4], counts[4:]).sum() / baseline)
    return cods


def bincount_rate(x: np.ndarray, y: np.ndarray, count: int = 500_000) -> float:
    pairs = sorted(np.random.default_rng(1).integers(len(x), size=(count, 2)).tolist())
    start = time.process_time()
    bincount_cods(x, y, pairs)
    return count / (time.process_time() - start)


def main(table: Path) -> None:
    columns = read_columns(table, "label", None)
    x = np.ascontiguousarray(columns.predictors.values.T, np.intp)
    labels = columns.targets["label"].labels
    y = labels.astype(np.intp)

    ours, pairs, errors = simlab_rate(columns)
    cods = estimated_cods(errors, labels)
    np.testing.assert_allclose(cods, bincount_cods(x, y, pairs.tolist()), atol=1e-12)
    theirs = bincount_rate(x, y)

    best = " and ".join(columns.predictors.features[each] for each in pairs[0])
    print(f"{len(x) * (len(x) - 1) // 2:,} pairs; the best is {best}, with CoD {cods[0]:.4f}")
    print(f"simlab: {ours:,.0f} pairs/s\nbincount loop: {theirs:,.0f} pairs/s")
    print(f"ratio: {ours / theirs:.0f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
