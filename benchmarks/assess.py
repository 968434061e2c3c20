"""How long `simlab assess` takes on 20,000 genes by 100 samples, from the command to its page.

python benchmarks/assess.py [FOLDER]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

GENES, SAMPLES, INFORMATIVE = 20_000, 100, 30


def write_tables(folder: Path) -> None:
    rng = np.random.default_rng(0)
    is_case = np.arange(SAMPLES) < 0.4 * SAMPLES
    means = np.exp(rng.normal(4, 2, (GENES, 1))).repeat(SAMPLES, axis=1)
    means[:INFORMATIVE, is_case] *= 1.5
    counts = pd.DataFrame(rng.negative_binomial(4, 4 / (4 + means)))
    counts = counts.add_prefix("s").add_prefix("gene", axis=0)
    counts.to_csv(folder / "counts.tsv", sep="\t")
    counts.mask(rng.random(counts.shape) < 0.01).to_csv(folder / "patchy.tsv", sep="\t")
    sheet = {"label": np.where(is_case, "tumour", "normal"), "patient": np.arange(SAMPLES) // 2}
    pd.DataFrame(sheet, counts.columns).to_csv(folder / "samples.csv")


def main(folder: Path) -> None:
    write_tables(folder)
    shared = "--labels samples.csv --transform log_cpm --select 20"
    for options in (
        "counts.tsv",
        "counts.tsv --groups patient --report page.html --predictions called.csv",
        "patchy.tsv --missing impute",
    ):
        command = [sys.executable, "-m", "simlab", "assess", *f"{options} {shared}".split()]
        for _ in range(2):  # the first run may compile
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        print(f"{time.perf_counter() - start:5.1f} s  {options}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
