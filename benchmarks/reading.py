"""Processor time to read a matrix of genes by 100 samples, either way round.

Run `python benchmarks/reading.py`. Ten times the genes should take ten times as long.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from simlab.tables import read_table

SAMPLES = [f"S{number}" for number in range(100)]
SHEET = pd.DataFrame({"sample": SAMPLES, "label": ["a", "b"] * 50})


def seconds(matrix: pd.DataFrame, path: Path) -> float:
    matrix.to_csv(path, na_rep="NA")
    start = time.process_time()
    read_table(path, "label", labels=SHEET, missing="keep")
    return time.process_time() - start


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    seconds(pd.DataFrame(random.random((5, 100)), columns=SAMPLES), folder / "imports.csv")
    for genes in (2_000, 20_000):
        whole = pd.DataFrame(random.normal(8, 2, (genes, 100)).round(3), columns=SAMPLES)
        whole = whole.add_prefix("g", axis=0)
        gappy = whole.mask(random.random(whole.shape) < 0.05)
        for name, matrix in (("whole", whole), ("with gaps", gappy)):
            rows, columns = (seconds(each, folder / "a.csv") for each in (matrix, matrix.T))
            print(f"{genes:,} genes, {name}: {rows:.2f} s in rows, {columns:.2f} s in columns")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
