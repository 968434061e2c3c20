"""How long the reader takes over the columns of a wide table and a long one, and at ten times each.

python benchmarks/columns.py
"""

import time

import numpy as np
import pandas as pd

from simlab.tables import read_table


def wide(genes: int) -> pd.DataFrame:
    """Counts of 100 samples, with gaps. Each subject has two."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(3, 2, genes) * rng.gamma(4, 0.25, (50, genes)).repeat(2, 0))
    frame = pd.DataFrame(np.where(rng.random(counts.shape) < 0.01, np.nan, counts)).add_prefix("g")
    names = [f"P{row // 2}_{row % 2}" for row in range(100)]
    return frame.assign(sample=names, label=np.arange(100) // 2 % 2)


def long(rows: int) -> pd.DataFrame:
    """Ten measurements, a score and a category. Each subject has four rows."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows // 4, 10)).repeat(4, 0) + rng.normal(size=(rows, 10))
    return pd.DataFrame(values).assign(
        sample=[f"P{row // 4}_{row % 4}" for row in range(rows)],
        score=rng.integers(30, size=rows),
        stage=rng.choice(["T1", "T2", "T3"], rows),
        label=np.arange(rows) // 4 % 2,
    )


if __name__ == "__main__":
    read_table(long(100), "label")  # imports
    for frame in (wide(2_000), wide(20_000), long(10_000), long(100_000)):
        start = time.process_time()
        table = read_table(frame, "label", missing="impute", for_diagnosis=True)
        print(f"{time.process_time() - start:5.2f} s  {table}, {len(set(table.groups))} subjects")
