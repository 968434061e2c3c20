"""How near `solve` comes, what that costs, and how often its interval holds the answer.

python benchmarks/solve.py cost [SEEDS]
python benchmarks/solve.py coverage [SEEDS]
"""

import sys
import time

import numpy as np
from timing import run_seconds

import simlab

# The example of the R package pmsims. Long runs put its answer at about 1,080.
PMSIMS = {
    "trials": 4000,
    "sweep": {"n": [250, 500, 1000, 2000]},
    "model": {"kind": "logistic", "features": 20, "prevalence": 0.3, "auc": 0.8},
    "sample": {"n": "$n"},
    "rules": ["logistic"],
    "measures": ["calibration_slope"],
}
# This one has an exact answer, of about 300.
BINS = {
    "trials": 1000,
    "sweep": {"n": [50, 200, 800]},
    "model": {"kind": "zipf", "bins": 16, "bayes_error": 0.2},
    "sample": {"n": "$n"},
    "rules": ["histogram"],
}


def cost(seeds: int = 5) -> None:
    cell = PMSIMS | {"sweep": {"n": [1080]}}
    run_seconds(cell, 10, workers=1)  # compiles
    start = time.process_time()
    run_seconds(cell, workers=1)
    unit = time.process_time() - start
    print(f"A cell of 4,000 trials at n = 1,080 takes {unit:.1f} s of processor time.")
    for seed in range(seeds):
        start, target = time.process_time(), {"at_least": 0.85, "chance": 0.8}
        found = simlab.solve(
            PMSIMS | {"seed": seed}, measure="calibration_slope", **target, workers=1
        )
        cells, (row,) = (time.process_time() - start) / unit, found.itertuples()
        print(
            f"n = {row.n} ({row.n_low / row.n - 1:+.1%}, {row.n_high / row.n - 1:+.1%}), "
            f"from {found.attrs['trials']:,} trials, in the time of {cells:.1f} cells"
        )


def coverage(seeds: int = 200) -> None:
    target = {"metric": "true_mean", "at_most": 0.2125, "workers": 1}
    right = simlab.solve(BINS, **target).n.item()
    answers = (simlab.solve(BINS | {"seed": i}, simulate=True, **target) for i in range(seeds))
    low, n, high = np.array([each[["n_low", "n", "n_high"]].iloc[0] for each in answers], float).T
    print(
        f"The exact answer is {right}. {np.count_nonzero((low <= right) & (right <= high))} of "
        f"{seeds} intervals hold it. Their mean is {low.mean():.1f} to {high.mean():.1f}, and the "
        f"answers have the mean {n.mean():.1f} and the standard deviation {n.std():.1f}."
    )


if __name__ == "__main__":
    {"cost": cost, "coverage": coverage}[sys.argv[1]](*map(int, sys.argv[2:]))
