"""What one change to a study costs, as a ratio of processor times, without the store.

python benchmarks/costs.py
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from simlab.science.simulation import simulate
from simlab.spec.study import prepare


def study(model: dict, n: int, rule: str | dict, *estimators: str) -> dict:
    sample = {"n": n, "scheme": "stratified"}
    return {"model": model, "sample": sample, "rules": [rule], "estimators": list(estimators)}


def gaussian(**keys) -> dict:
    return {"kind": "gaussian", "features": 10, **keys}


def pairs():
    """A name, the trials to time, and the study before and after the change."""
    classes = (gaussian(classes=[{"mean": y / 5} for y in range(count)]) for count in (10, 100))
    yield "lda, 10 to 100 classes", 8, *(study(model, 400, "lda", "cv") for model in classes)
    model = gaussian(mean1=1, test_points=100)
    yield "knn with loo, n 400 to 4,000", 2, *(study(model, n, "knn", "loo") for n in (400, 4000))
    scales = (gaussian(bayes_error=0.1, covariance=variance) for variance in (1, 1e8))
    lasso = {"kind": "logistic", "l1": 1}
    yield "lasso, scale 1 to 10,000", 50, *(study(model, 40, lasso, "cv") for model in scales)
    for estimators in ([], ["resub"], ["loo"], ["cv"], ["boot632"]):
        plain = study({"kind": "zipf", "bins": 5, "alpha": 1}, 20, "histogram", *estimators)
        yield f"auc on 5 bins, with {estimators}", 10_000, plain, plain | {"measures": ["auc"]}


def seconds(spec: dict, trials: int) -> float:
    prepared, times = prepare(spec), []
    for _ in range(3):  # the first run may compile
        start = time.process_time()
        simulate(
            prepared.cells[0], range(trials), {each: np.empty(trials) for each in prepared.columns}
        )
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, trials, before, after in pairs():
            print(f"{name}: {seconds(after, trials) / seconds(before, trials):.1f} times")
