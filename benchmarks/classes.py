"""What a third class costs: the same sweep of a Dirichlet prior with two classes and with three.

python benchmarks/classes.py
"""

import tempfile
import time
from pathlib import Path

import simlab

STUDIES = [([], 10**6), (["resub", "loo", "bayes"], 10**6), (["cv", "boot632"], 20_000)]


def seconds(classes: int, rules: list, estimators: list, trials: int) -> float:
    spec = {
        "sweep": {"n": [10, 20, 40], "bins": [4, 8, 16]},
        "model": {"kind": "dirichlet", "bins": "$bins", "c": {"dirichlet": [1] * classes}},
        "sample": {"n": "$n"},
        "rules": rules,
        "estimators": estimators,
    }
    times = []
    for _ in range(3):  # the first run may compile
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            simlab.run(spec, Path(folder, "study.zarr"), trials=trials)
            times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    for estimators, trials in STUDIES:
        two, three = (seconds(count, ["histogram", "obc"], estimators, trials) for count in (2, 3))
        print(f"{two:5.2f} s and {three:5.2f} s: {three / two:.1f} times, with {estimators}")
