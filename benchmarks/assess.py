"""How long `simlab assess` takes, and how often it is fooled by noise with subjects.

    python benchmarks/assess.py [speed | growth | noise [REPORTS]]

`speed` times the whole command on 20,000 genes by 100 samples. `growth` gives the processor time
for ten times the rows or the genes. `noise` counts the default reports that beat the baseline.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import simlab

INFORMATIVE = 30
NAMINGS = ("an id column", "the stems of names", "equal values")


def reads(genes: int, samples: int, gaps: float = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Counts with a row for each gene, and their sample sheet."""
    rng, is_case = np.random.default_rng(0), np.arange(samples) < 0.4 * samples
    means = np.exp(rng.normal(4, 2, (genes, 1))).repeat(samples, axis=1)
    means[:INFORMATIVE, is_case] *= 1.5
    counts = pd.DataFrame(rng.negative_binomial(4, 4 / (4 + means)))
    counts = counts.add_prefix("s").add_prefix("gene", axis=0)
    sheet = pd.DataFrame({"label": np.where(is_case, "tumour", "normal")}, counts.columns)
    return counts.mask(rng.random(counts.shape) < gaps) if gaps else counts, sheet


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for gaps, options in ((0, ""), (0.01, "--missing impute")):
            counts, sheet = reads(20_000, 100, gaps)
            counts.to_csv(Path(folder, "counts.tsv"), sep="\t", float_format="%.0f")
            sheet.to_csv(Path(folder, "samples.csv"))
            for more in ("", "--select 20"):
                line = f"assess counts.tsv --labels samples.csv {options} {more}".split()
                for _ in range(2):  # the first run may compile
                    start = time.perf_counter()
                    command = [sys.executable, "-m", "simlab", *line]
                    subprocess.run(command, cwd=folder, check=True, capture_output=True)
                print(f"{time.perf_counter() - start:5.1f} s  simlab {' '.join(line)}", flush=True)


def growth() -> None:
    def seconds(genes: int, samples: int, select: int | None) -> float:
        counts, sheet = reads(genes, samples)
        table, start = counts.T.join(sheet), time.process_time()
        simlab.assess(table, select=select)
        return time.process_time() - start

    for select in (None, 20):
        seconds(200, 30, select)  # compiles
        for sizes in (
            ((2000, 100), (20_000, 100)),
            ((2000, 100), (2000, 1000)),
            ((30, 1000), (30, 10_000)),
        ):
            small, large = (seconds(*size, select) for size in sizes)
            names = " to ".join(f"{genes:,} × {samples:,}" for genes, samples in sizes)
            print(f"select {select}, {names}: {small:.1f} to {large:.1f} s", flush=True)


def noise_with_subjects(naming: str, seed: int) -> pd.DataFrame:
    """Each subject has a class and a profile, which have nothing to do with each other."""
    rng = np.random.default_rng(seed)
    count, features = rng.integers(10, 41), rng.choice([5, 20, 100])
    subject = np.repeat(np.arange(count), rng.integers(2, 6, count))
    values = rng.normal(size=(count, features))[subject]
    if naming != "equal values":
        values += rng.choice([0.2, 0.5, 1]) * rng.normal(size=values.shape)
    is_ill = rng.permutation(count) < rng.uniform(0.3, 0.5) * count
    table = pd.DataFrame(values.round(3)).add_prefix("m")
    table["label"] = np.where(is_ill[subject], "ill", "well")
    if naming == "an id column":
        table["patient_id"] = 1000 + 7 * subject
    elif naming == "the stems of names":
        visit = np.arange(len(subject)) - np.searchsorted(subject, subject) + 1
        table["sample"] = [f"P{who:02}_{when}" for who, when in zip(subject, visit, strict=True)]
    return table.sample(frac=1, random_state=seed)


def fooled(naming: str, reports: int, **options: str) -> float:
    """The share of the reports that say that the classifier beats the baseline."""
    tables = (noise_with_subjects(naming, seed) for seed in range(reports))
    return float(np.mean([simlab.assess(table, **options).beats_baseline for table in tables]))


def noise(reports: str = "200") -> None:
    for naming in NAMINGS:
        print(f"{fooled(naming, int(reports)):6.1%}  {naming}", flush=True)
    print(f"{fooled(NAMINGS[0], int(reports) // 5, groups='none'):6.1%}  with --groups none")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    job, *arguments = sys.argv[1:] or ["speed"]
    {"speed": speed, "growth": growth, "noise": noise}[job](*arguments)
