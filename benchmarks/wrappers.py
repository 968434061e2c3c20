"""What `clustered` and `shifted` cost beside their base, and whether memory grows with the trials.

python benchmarks/wrappers.py
"""

import time
import tracemalloc

import numpy as np

from simlab.runner.executors import single_threaded_blas
from simlab.science.simulation import simulate
from simlab.spec.study import prepare

SELECTING = {"kind": "lda", "select": {"kind": "ttest", "features": 5}}
# The features, the trials, and the rest of the spec.
STUDIES = {
    "true error": (20, 4000, {"rules": ["lda"]}),
    "2,000 features": (2000, 100, {"rules": ["nearest_mean"]}),
    "loo": (5, 6000, {"rules": ["lda"], "estimators": ["loo"]}),
    "loo, 300 points": (5, 1000, {"rules": ["lda"], "estimators": ["loo"], "sample": {"n": 300}}),
    "cv": (20, 1000, {"rules": ["lda"], "estimators": ["cv"]}),
    "cv of the AUC": (5, 1000, {"rules": ["lda"], "estimators": ["cv"], "measures": ["auc"]}),
    "boot632": (5, 1000, {"rules": ["lda"], "estimators": ["boot632"]}),
    "boot632, 20 features": (20, 200, {"rules": ["lda"], "estimators": ["boot632"]}),
    "qda, boot632": (3, 1000, {"rules": ["qda"], "estimators": ["boot632"]}),
    "selection, cv": (500, 100, {"rules": [SELECTING], "estimators": ["cv"]}),
    "recommended": (5, 500, {"rules": ["lda"], "intervals": ["recommended"]}),
    "nested_cv": (5, 200, {"rules": ["lda"], "intervals": ["nested_cv"]}),
}


def models(features):
    base = {"kind": "gaussian", "features": features, "bayes_error": 0.2}
    yield base
    yield {"kind": "clustered", "base": base, "size": 3, "icc": 0.5}
    yield {"kind": "shifted", "train": base, "test": base | {"bayes_error": 0.3}}


def job(model, trials, rest):
    """Without the store, and with the arrays of the results made beforehand."""
    study = prepare({"model": model, "sample": {"n": 60, "scheme": "stratified"}} | rest)
    results = {column: np.empty(trials) for column in study.columns}
    return lambda: simulate(study.cells[0], range(trials), results)


def seconds(run):
    start = time.process_time()
    run()
    return time.process_time() - start


def peak_megabytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    with single_threaded_blas():
        print(f"{'':22}{'base, µs':>10}{'clustered':>11}{'shifted':>9}")
        for name, (features, trials, rest) in STUDIES.items():
            jobs = [job(model, trials, rest) for model in models(features)]
            base, *others = np.min([[*map(seconds, jobs)] for _ in range(3)], axis=0)
            ratios = "".join(f"{each / base:9.2f}×" for each in others)
            print(f"{name:22}{1e6 * base / trials:10.1f}{ratios}")
        features, _, rest = STUDIES["cv"]
        for model in models(features):
            few, many = (peak_megabytes(job(model, trials, rest)) for trials in (2000, 10_000))
            print(f"{model['kind']}: {few:.0f} MB for 2,000 trials, and {many:.0f} MB for 10,000")
