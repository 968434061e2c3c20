"""The studies that pin the kinds of the second release, and the script that recorded golden_2.json.

    python tests/released/golden_2.py

It adds the studies that the file lacks, and never replaces a value. Each line holds the trials of
one variable at one rule, estimator and measure, so a corrected result is replaced alone.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import simlab

HERE = Path(__file__).parent
PATH = HERE / "golden_2.json"
TRIALS = 2


def kind(kind, name=None, **parameters):
    return {"kind": kind, **({"name": name} if name else {}), **parameters}


def study(model, rules, estimators=(), n=24, **more):
    parts = {"model": model, "sample": {"n": n}, "rules": rules, "estimators": estimators}
    return parts | {"seed": 12} | more


GAUSSIAN = kind("gaussian", features=3, bayes_error=0.15, c=0.45, test_points=300)
LOGISTIC = kind("logistic", features=4, auc=0.8, c=0.6, test_points=300)
MIXTURE = kind("mixture", features=2, classes=[[{"mean": -1}, {"mean": 2}], [{"mean": 1}]])
THREE = kind("gaussian", features=2, classes=[{"mean": 0}, {"mean": 1.5}, {"mean": [2, -1]}])
THREE |= {"c": [0.3, 0.3, 0.4], "test_points": 300}
BINS = kind("dirichlet", bins=5, c=0.4)

RIDGE = kind("logistic", "ridge", l2=2)
FIRST, TTEST = kind("first", features=2), kind("ttest", features=2)
POOLED = kind("cv", "pooled", folds=3, pool=True)
BY_FOLD = kind("cv", "by_fold", folds=3, stratify=True, pool=False)
BOOT0, OPTIMISM = kind("boot0", resamples=4), kind("optimism", resamples=4)
SUBSAMPLING = kind("subsampling", repeats=3, test_fraction=0.3, stratify=True)
OF_LABELS = ["sensitivity", "specificity", "ppv", "npv", "balanced_error"]
OF_LABELS += [kind("class_error", number=1), kind("cost", matrix=[[0, 1], [3, 0]])]
OF_PROBABILITIES = ["brier", "log_loss", "calibration_slope", "calibration_intercept"]
FEW_SPLITS = {"repeats": 4, "test_fraction": 0.25}
INTERVALS = [
    kind("holdout"),
    kind("wald", folds=4),
    kind("corrected_t", **FEW_SPLITS),
    kind("conservative_z", halvings=2, **FEW_SPLITS),
    kind("nested_cv", folds=3, repeats=2),
    kind("recommended"),
]

STUDIES = {
    "rules": study(
        GAUSSIAN,
        [
            "knn",
            kind("knn", "scaled_knn", neighbors=4, standardize=True),
            "tree",
            kind("tree", "stunted", max_depth=2, min_leaf=3, features_per_split=1),
            RIDGE,
            kind("logistic", "lasso", l1=0.5, standardize=True),
            kind("logistic", "net", l1=0.3, l2=1, select=TTEST),
            "svm",
            kind("svm", "hard", cost=10, select=FIRST),
            "dlda",
            kind("lda", priors="estimated", costs=[[0, 1], [2, 0]], select=FIRST),
            kind("qda", standardize=True, select=TTEST | {"once": True}),
            kind("binned", select=FIRST, cuts=[0, 1]),
            kind("bagging", "forest", members=3, base=kind("tree", features_per_split=2)),
            kind("bagging", "bagged_knn", members=3, base=kind("knn", select=FIRST)),
            kind("bagging", "bagged_ridge", members=3, base=RIDGE),
        ],
        ["loo", POOLED, BOOT0],
        measures=["auc"],
    ),
    "measures of labels": study(
        MIXTURE,
        ["qda"],
        ["resub", kind("lpo"), POOLED, BY_FOLD, kind("boot632plus", resamples=4), SUBSAMPLING],
        measures=OF_LABELS,
    ),
    "measures of responses": study(
        LOGISTIC,
        ["logistic", "lda"],
        ["resub", "loo", POOLED, BY_FOLD, kind("boot632", resamples=4), OPTIMISM, SUBSAMPLING],
        n=90,
        measures=["auc", *OF_PROBABILITIES],
    ),
    "pairs": study(LOGISTIC, [RIDGE, "knn"], ["lpo", "holdout"], n=16, measures=["auc", "brier"]),
    "known shares": study(
        GAUSSIAN,
        [RIDGE],
        [each | {"c": 0.3} for each in (POOLED, OPTIMISM, SUBSAMPLING, kind("lpo"))],
        sample={"n": 24, "scheme": "stratified", "fraction0": 0.5},
        measures=["ppv", "brier"],
        intervals=[kind("recommended", c=0.3)],
    ),
    "measures on bins": study(
        BINS,
        ["histogram", "obc"],
        ["bayes", POOLED],
        measures=["auc", "brier", OF_LABELS[-1]],
        intervals=[kind("bayes", draws=50), "recommended"],
        record=["conditional_rms"],
    ),
    "tuning": study(
        LOGISTIC,
        [
            kind("tuned", base="knn", grid={"neighbors": [1, 5]}),
            kind("tuned", "by_brier", base="logistic", grid={"l2": [0.3, 30]}, measure="brier"),
            kind("tuned", "listed", candidates=["lda", "tree"], by=BOOT0),
            kind(
                "tuned", "sizes", base=kind("dlda", select=TTEST), grid={"select.features": [1, 3]}
            ),
        ],
        [POOLED, BOOT0, "inner", kind("bbc", resamples=6)],
        measures=["sensitivity"],
        record=["chosen"],
    ),
    "intervals": study(
        GAUSSIAN,
        ["lda", "knn"],
        intervals=[
            *INTERVALS,
            *(
                each | {"name": f"{each['kind']} sensitivity", "measure": "sensitivity"}
                for each in INTERVALS
            ),
            kind("corrected_t", "brier", measure="brier", level=0.8, **FEW_SPLITS),
            kind("corrected_t", "auc", measure="auc", stratify=True, **FEW_SPLITS),
        ],
        n=32,
    ),
    "posterior interval": study(
        kind("normal_wishart", features=2, nu=2, kappa=6, scale=3, mean1=1, test_points=300),
        ["lda"],
        intervals=[kind("bayes", draws=50)],
    ),
    "three classes": study(
        THREE,
        ["knn", "tree", "dlda", kind("tuned", candidates=["lda", "knn"], by=POOLED)],
        [POOLED, BOOT0],
        measures=["balanced_error", "brier"],
        intervals=["recommended"],
        record=["class_errors"],
    ),
    "a table": study(
        kind("dataset", path="sklearn:breast_cancer", top_variance=3),
        [RIDGE | {"standardize": True}, "tree"],
        [POOLED],
        measures=["auc", "brier"],
    ),
    "own kinds": study(
        GAUSSIAN,
        ["lda", "knn"],
        [POOLED, BOOT0],
        measures=["youden"],
        intervals=["noisy_halves"],
        record=["called_positive"],
        plugins=[HERE / "own_kinds_2.py"],
    ),
}


def _visits():
    """Fixed numbers that need no generator, whose streams NumPy may change."""
    rows = np.arange(32)
    label = rows // 2 % 2
    X = np.sin(np.outer(rows**2 + 1, [1.0, 2.3, 3.7])) + 0.8 * label[:, None]
    return pd.DataFrame(X, columns=list("abc")).assign(label=label, subject=rows // 2)


def _assess(table, **options):
    found = simlab.assess(table, "label", seed=5, **options)
    of_labels = ("error", "sensitivity", "specificity")
    intervals = {f"interval, {name}": found.intervals[name] for name in of_labels}
    return found.estimates | intervals | {"confusion": found.confusion}


def _with_gaps():
    table = _visits().drop(columns="subject")
    table.iloc[[3, 8], 0] = table.iloc[20, 2] = np.nan
    # The release dealt the rows into folds in this order. Today they keep the table's.
    return table.iloc[np.lexsort([table[["a", "b", "c"]].sum(axis=1), table["label"]])]


WORKFLOWS = {
    "assess, groups": lambda: _assess(_visits(), groups="subject", rule="dlda"),
    "assess, impute": lambda: _assess(_with_gaps(), missing="impute", rule="knn"),
}


def run(spec):
    """The trials of each variable, by its name and labels. Those with no meaning are left out."""
    with tempfile.TemporaryDirectory() as folder:
        result = simlab.run(spec, Path(folder, "s"), trials=TRIALS, workers=1).load()
    found = {}
    for name, variable in result.drop_vars("done").items():
        dims = variable.dims[:-1]
        for place in np.ndindex(variable.shape[:-1]):
            labels = [str(result[dim].values[at]) for dim, at in zip(dims, place, strict=True)]
            if not np.isnan(values := variable.values[place]).all():
                found[", ".join([name, *labels])] = values
    return found


def record():
    golden = json.loads(PATH.read_text()) if PATH.exists() else {}
    makers = {name: lambda spec=spec: run(spec) for name, spec in STUDIES.items()} | WORKFLOWS
    for name in [name for name in makers if name not in golden]:
        print(name, file=sys.stderr)
        found = makers[name]().items()
        golden[name] = {key: [float(f"{x:.8g}") for x in np.ravel(a)] for key, a in found}
        blocks = (f"{json.dumps(each)}: {_lines(golden[each])}" for each in golden)
        PATH.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


def _lines(values):
    return "{\n" + ",\n".join(f" {json.dumps(k)}: {json.dumps(values[k])}" for k in values) + "\n}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    record()
