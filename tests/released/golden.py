"""The studies whose numbers are pinned, and the script that recorded them in golden.json.

It uses the public API alone, so that it runs under the release whose numbers are wanted:

    python tests/released/golden.py

It adds the studies that golden.json lacks, and never replaces a value.
"""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import simlab
from simlab.classifiers import OptimalBayesianClassifier, bayes_estimate

HERE = Path(__file__).parent
TRIALS = 3
PLUGINS = {"plugins": [HERE / "own_kinds.py"]}
RECORDS = ["holdout_true_error", "class0_error", "class1_error", "drawn_c", "drawn_n0"]
TTEST = {"kind": "ttest", "features": 2}


def kind(kind, name=None, **parameters):
    return {"kind": kind, **({"name": name} if name else {}), **parameters}


def study(model, rules, estimators=(), n=14, **more):
    return {"model": model, "sample": {"n": n}, "rules": rules, "estimators": estimators, **more}


def wishart(**changes):
    prior = {"features": 2, "nu": 2, "kappa": 6, "scale": 3, "mean1": 1, "test_points": 400}
    return kind("normal_wishart", **prior | changes)


DIRICHLET = kind("dirichlet", bins=6, c={"beta": [2, 3]})
GAUSSIAN = kind("gaussian", features=3, bayes_error=0.2, c=0.4, test_points=400)
CANCER = kind("dataset", path="sklearn:breast_cancer", top_variance=4)
RANDOM_TIES = kind("histogram", "random", ties="random")
STRATIFIED = [
    kind("cv", "cv_stratified", folds=3, repeats=2, stratify=True, c=0.3),
    kind("boot632plus", "boot_stratified", resamples=9, stratify=True, c=0.3),
    kind("holdout", stratify=True),
]
FEW_REFITS = ["resub", kind("cv", folds=3)]
POSTERIOR_RULES = ["obc", kind("obc", "linear", linear=True), "plug_in", "scobc"]

_STUDIES = {
    "discrete rules": study(
        DIRICHLET,
        ["histogram", kind("histogram", "ones", ties=1), "obc", "plug_in", "scobc", "majority"],
        ["loo", "bayes"],
        record=["conditional_rms"],
    ),
    "discrete estimators": study(DIRICHLET, [RANDOM_TIES], "all", record=RECORDS),
    "discrete ensembles": study(
        kind("discrete", p=[4, 3, 2, 1, 1], q=[1, 1, 2, 3, 4], c=0.45),
        [
            "max_mean_accuracy",
            "jackknife",
            kind("jackknife", "random_jackknife", base=RANDOM_TIES),
            kind("bagging", members=3, base=RANDOM_TIES),
            kind("bagging", "stratified_bagging", members=3, stratify=True),
        ],
        ["loo", *STRATIFIED],
    ),
    "every split": study(
        kind("zipf", bins=4, bayes_error=0.25),
        ["histogram"],
        [kind("cv", folds=2, repeats="all"), kind("boot0", resamples="all")],
    ),
    "expected error": study(kind("zipf", bins=5, c=0.4, expected_error=0.25), ["histogram"]),
    "heavy prior": study(wishart(kappa=1.5), ["lda"]),
    "logic": study(kind("logic", gate="xor", predictive_power=0.8, bias=0.4), ["obc"], ["bayes"]),
    "sparse prior": study(
        kind("dirichlet", bins=5, alpha=0.3), ["obc"], ["bayes"], samples_per_distribution=2
    ),
    "large samples": study(kind("dirichlet", bins=3), ["histogram"], ["resub", "boot0"], n=1500),
    "discriminants": study(
        GAUSSIAN, ["lda", "qda"], "all", n=24, record=[*RECORDS, "conditional_rms"]
    ),
    "more discriminants": study(
        kind("gaussian", features=4, mean1=0.6, covariance0={"block": 2, "rho": 0.5}),
        [
            "nearest_mean",
            "majority",
            kind("lda", priors="estimated"),
            kind("lda", "known", covariance={"block": 2, "rho": 0.3}),
            kind("qda", select=TTEST),
        ],
        ["loo", "bolstered", "plug_in", *STRATIFIED],
    ),
    "tested rules": study(
        GAUSSIAN,
        [
            kind("bagging", members=3, base="lda"),
            kind("bagging", "selecting", members=3, base=kind("lda", select=TTEST)),
            kind("bagging", "constant", members=3, base="majority"),
            kind("jackknife", base="nearest_mean"),
            kind("binned", select=TTEST, base=RANDOM_TIES),
        ],
        [*FEW_REFITS, kind("bolstered", draws=20), kind("plug_in", test_points=400)],
    ),
    "many features": study(
        kind("gaussian", features=30, informative=4, bayes_error=0.1, test_points=400),
        [
            "lda",
            kind("lda", "ttest", select=TTEST),
            kind("obc", select=kind("shapiro_wilk", features=2, alpha=0.5)),
        ],
        ["loo", "bayes"],
        prior=kind("calibrated", test_points=400),
        record=["conditional_rms"],
    ),
    "separate covariances": study(
        wishart(c={"beta": [3, 3]}), POSTERIOR_RULES, ["bayes"], record=["conditional_rms"]
    ),
    "shared covariance": study(
        wishart(shared=True),
        [*POSTERIOR_RULES, "qda"],
        ["loo", "bayes"],
        record=["conditional_rms"],
    ),
    "scaled identity": study(
        wishart(covariance="scaled_identity", features=3),
        ["obc", kind("obc", "selecting", select=TTEST)],
        ["bayes"],
        record=["conditional_rms"],
    ),
    "known covariance": study(wishart(covariance="known", kappa=None), ["obc"], ["bayes"]),
    "table": study(
        CANCER,
        ["lda", kind("qda", select=TTEST), kind("bagging", members=3, base="qda")],
        FEW_REFITS,
        record=["class0_error", "drawn_c"],
    ),
    "discrete table": study(CANCER | {"discretize": 2}, ["histogram", "obc"], FEW_REFITS),
    "scikit-learn": study(
        GAUSSIAN,
        [
            kind("sklearn", estimator="sklearn.discriminant_analysis.LinearDiscriminantAnalysis"),
            kind("sklearn", "neighbours", estimator="sklearn.neighbors.KNeighborsClassifier"),
            kind(
                "sklearn",
                "coin",
                estimator="sklearn.dummy.DummyClassifier",
                params={"strategy": "stratified"},
            ),
        ],
        FEW_REFITS,
    ),
    "own rules": study(
        GAUSSIAN,
        ["noisy_cut", kind("noisy_cut", "selecting", select=TTEST), "mean_difference", "stump"],
        ["loo", kind("boot0", resamples=3), "holdout", "split_half", "cautious"],
        record=["holdout_true_error"],
        **PLUGINS,
    ),
    "own model": study(
        kind("heavy_tails", test_points=1000), ["wary_lda", "noisy_cut"], ["resub"], **PLUGINS
    ),
    "own rule on a table": study(CANCER, ["noisy_cut"], ["resub"], n=8, **PLUGINS),
    "own model on bins": study("ramp", ["obc", "noisy_cut"], ["split_half"], **PLUGINS),
    "compiled rules": study(
        GAUSSIAN,
        [
            "knn",
            "tree",
            "dlda",
            "svm",
            kind("logistic", l2=1),
            kind("bagging", members=3, base="tree"),
        ],
        FEW_REFITS,
    ),
    "tuning": study(
        kind("logistic", features=3, auc=0.8, test_points=400),
        [kind("tuned", base="knn", grid={"neighbors": [1, 5]})],
        [*FEW_REFITS, "inner", "bbc"],
    ),
    "measures": study(
        kind("mixture", features=1, classes=[[{"mean": -1}, {"mean": 2}], [{"mean": 1}]]),
        ["lda"],
        ["lpo", "optimism", "subsampling"],
        measures=["auc", "sensitivity", "brier"],
    ),
    "intervals": study(
        DIRICHLET,
        [RANDOM_TIES],
        intervals=[
            "holdout",
            "wald",
            "corrected_t",
            "conservative_z",
            "nested_cv",
            "recommended",
            "bayes",
        ],
    ),
}
_OF_THREE = {
    "three classes on bins": study(
        kind("dirichlet", bins=4, c={"dirichlet": [3, 2, 2]}),
        [RANDOM_TIES, kind("obc", costs=[[0, 1, 1], [2, 0, 1], [5, 3, 0]])],
        ["lpo", kind("boot632plus", resamples=3, stratify=True), "bayes"],
        intervals=["bayes"],
    ),
    "three Gaussian classes": study(
        kind("normal_wishart", features=3, nu=2, kappa=6, scale=1, classes=3, test_points=300),
        ["obc", kind("qda", select=TTEST), "lda"],
        ["loo", "bayes", "bolstered"],
        record=["conditional_rms"],
    ),
}
_SCHEMES = {"full": {}, "stratified": {"scheme": "stratified", "fraction0": 0.55}}
STUDIES = {
    f"{name}, {scheme}": spec | {"seed": 11, "sample": spec["sample"] | sampling}
    for name, spec in _STUDIES.items()
    for scheme, sampling in _SCHEMES.items()
} | {name: spec | {"seed": 11} for name, spec in _OF_THREE.items()}


def _patients(levels=None):
    """Fixed numbers that need no generator, whose streams NumPy may change."""
    rows, label = np.arange(24), np.arange(24) % 2
    X = np.sin(np.outer(rows**2 + 1, [1.0, 2.3, 3.7, 5.1])) + 0.6 * label[:, None]
    X = X if levels is None else (X > 0.3).astype(int)
    return pd.DataFrame(X, columns=list("abcd")).assign(label=label)


def _as_it_was_sorted(table):
    """In the order in which releases dealt rows into folds. Today they keep the table's."""
    X = table.drop(columns="label").fillna(0)
    keys = X.T.values[::-1] if (X % 1 == 0).all(axis=None) else [X.sum(axis=1)]
    return table.iloc[np.lexsort([*keys, table["label"]])]


def _assess(levels=None):
    rule = "histogram" if levels else "lda"
    found = simlab.assess(_as_it_was_sorted(_patients(levels)), "label", rule=rule, seed=5)
    return found.estimates | {"conditional_rms": found.conditional_rms}


def _classifiers():
    X, y = _patients()[["a", "b"]], _patients().label
    shared = OptimalBayesianClassifier(kind("normal_wishart", shared=True)).fit(X, y)
    return {"own": shared.error_interval(), **bayes_estimate(shared, X, y)._asdict()}


def _cod():
    options = {"estimator": kind("cv", folds=3), "permutations": 40, "seed": 5, "workers": 1}
    found = simlab.cod(_patients(2), "a", **options)
    return {name: found[name] for name in ("cod", "imp", "p_value")}


def _p_values():
    found = simlab.cod(_patients(2), "label", size=1, permutations=200, seed=5, workers=1)
    return {"p_value": found.p_value}


def _internal_variance():
    with tempfile.TemporaryDirectory() as folder:
        result = simlab.run(study(DIRICHLET, ["obc"], ["cv"]), Path(folder, "s"), trials=4)
        return {"variance": simlab.internal_variance(result, trials=20).internal_variance.values}


WORKFLOWS = {
    "assess": _assess,
    "assess, discrete": lambda: _assess(2),
    "classifiers": _classifiers,
    "cod": _cod,
    "cod, p-values": _p_values,
    "internal variance": _internal_variance,
}


def _run(spec):
    with tempfile.TemporaryDirectory() as folder:
        result = simlab.run(spec, Path(folder, "s"), trials=TRIALS, workers=1)
        return {name: each.values for name, each in result.items() if name != "done"}


def record():
    path = HERE / "golden.json"
    golden = json.loads(path.read_text()) if path.exists() else {}
    makers = {name: lambda spec=spec: _run(spec) for name, spec in STUDIES.items()} | WORKFLOWS
    for name in makers:
        if name not in golden:
            found = makers[name]().items()
            golden[name] = {key: [float(f"{x:.8g}") for x in np.ravel(a)] for key, a in found}
    lines = (f"{json.dumps(name)}: {json.dumps(golden[name])}" for name in golden)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    record()
