"""The study of Dougherty and Dalton's Fig. 1, in simlab and as a scikit-learn pipeline.

    python benchmarks/nki.py TABLE

TABLE has a row for each tumour, a `label` column and the probes. Each trial trains on 50 rows:
LDA on the 10 probes of highest |t| among the 2,000 of highest variance, then its true error,
resubstitution and leave-one-out. Rates are trials per CPU second, without start-up or reading
the table; simlab's includes its store.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import simlab

PROBES, SELECTED, N = 2000, 10, 50


def study(table: Path) -> dict:
    return {
        "name": "nki",
        "seed": 1,
        "trials": 10_000,
        "model": {"kind": "dataset", "path": str(table.resolve()), "top_variance": PROBES},
        "sample": {"n": N},
        "rules": [{"kind": "lda", "select": {"kind": "ttest", "features": SELECTED}}],
        "estimators": ["resub", "loo"],
    }


def simlab_rate(table: Path, trials: int = 10_000) -> tuple[float, list[float]]:
    """Trials per CPU second; and the mean true error, resubstitution and leave-one-out."""
    few = 10
    _timed_run(table, few)  # compiles
    start_up, _ = _timed_run(table, few)
    seconds, means = _timed_run(table, trials)
    return (trials - few) / (seconds - start_up), means


def _timed_run(table: Path, trials: int) -> tuple[float, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        result = simlab.run(study(table), out=f"{folder}/nki.zarr", trials=trials, workers=1)
        seconds = time.process_time() - start
        estimates = result.estimated_error.mean("trial").values.ravel().tolist()
        return seconds, [float(result.true_error.mean()), *estimates]


def sklearn_rate(table: Path, trials: int = 30) -> tuple[float, list[float]]:
    """The same, for a loop over `cross_val_predict`."""
    frame = pd.read_csv(table)
    y = frame.pop("label").to_numpy()
    probes = frame.select_dtypes("float")
    x = probes[probes.var().nlargest(PROBES).index].to_numpy()
    rng = np.random.default_rng(1)
    with threadpool_limits(1):
        _sklearn_trial(x, y, rng)
        start = time.process_time()
        errors = [_sklearn_trial(x, y, rng) for _ in range(trials)]
        seconds = time.process_time() - start
    return trials / seconds, np.mean(errors, axis=0).tolist()


def _sklearn_trial(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> list[float]:
    # With two classes, F is the square of the pooled t.
    pipeline = make_pipeline(
        SelectKBest(f_classif, k=SELECTED), LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    )
    train, test = np.split(rng.permutation(len(y)), [N])
    held_out = cross_val_predict(pipeline, x[train], y[train], cv=LeaveOneOut())
    pipeline.fit(x[train], y[train])
    true, resub = (1 - pipeline.score(x[rows], y[rows]) for rows in (test, train))
    return [true, resub, np.mean(held_out != y[train])]


def main(table: Path) -> None:
    rates = {}
    for name, measure in (("simlab", simlab_rate), ("scikit-learn", sklearn_rate)):
        rates[name], (true, resub, loo) = measure(table)
        print(f"{name}: {rates[name]:,.1f} trials/s; {true=:.4f} {resub=:.4f} {loo=:.4f}")
    print(f"ratio: {rates['simlab'] / rates['scikit-learn']:.0f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
