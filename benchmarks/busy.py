"""How busy a rule that sleeps keeps the threads of a dask cluster.

A sleeping fit needs no core, so any time in which a thread is not in one was lost to waiting.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from distributed import LocalCluster

import simlab
from simlab.extending import SimpleRule

WORKERS, THREADS = 2, 8
FIT_SECONDS, WINDOW_SECONDS = 0.25, 10
TRIALS = 1200
LEAST_SHARE = 0.7


class Sleeper(SimpleRule):
    log: str

    def train(self, X, y, rng):
        started = time.time()
        time.sleep(FIT_SECONDS)
        with Path(self.log).open("a") as file:
            file.write(f"{started} {time.time()}\n")
        return lambda X: np.zeros(len(X), int)


def fit_times(folder):
    """When each fit of one study started and ended."""
    log = folder / "fits.txt"
    spec = {
        "trials": TRIALS,
        "model": {"kind": "dirichlet", "bins": 2},
        "sample": {"n": 10, "scheme": "stratified"},
        "rules": [Sleeper(log=str(log))],
    }
    with LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=THREADS,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        simlab.run(spec, folder / "out.zarr", client=cluster)
    return np.loadtxt(log)


def busy_share(fits, start, seconds):
    inside = np.clip(fits, start, start + seconds)
    return np.diff(inside).sum() / (seconds * WORKERS * THREADS)


def main():
    with tempfile.TemporaryDirectory() as folder:
        fits = fit_times(Path(folder))
    middle = busy_share(fits, np.median(fits) - WINDOW_SECONDS / 2, WINDOW_SECONDS)
    whole = busy_share(fits, fits.min(), np.ptp(fits))
    print(f"Python {sys.version.split()[0]}, {WORKERS} workers of {THREADS} threads")
    print(f"Busy in the middle {WINDOW_SECONDS} s: {middle:.0%}")
    print(f"Busy in all {np.ptp(fits):.0f} s from the pilot's first fit: {whole:.0%}")
    if middle < LEAST_SHARE:
        sys.exit(f"The threads should be at least {LEAST_SHARE:.0%} busy.")


if __name__ == "__main__":
    main()
