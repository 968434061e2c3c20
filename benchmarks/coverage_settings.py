"""Sets of settings for the `recommended` interval.

Its form and constants were chosen on the first set. The second was fixed before that work began,
and serves only to judge the result. Do not tune on it. For the AUC, each set gains penalised and
separable fits. Each table leaves 200 rows or more beside a sample, since those stand for the truth.
"""

from itertools import product
from pathlib import Path

TESTED = {"test_points": 2000}
RIDGE = {"kind": "logistic", "l2": 1}


def gaussian(features, bayes_error=None, informative=None, **more):
    """Pure noise, without a Bayes error."""
    signal = {"bayes_error": bayes_error, "informative": informative}
    model = {"kind": "gaussian", "features": features, **TESTED, **more}
    return model | (signal if bayes_error else {"mean1": 0})


def selecting(features, kind="lda"):
    return {"kind": kind, "select": {"kind": "ttest", "features": features}}


def table(path, features=None, **more):
    return {"kind": "dataset", "path": str(path), "top_variance": features, **more}


def zipf(bins, bayes_error, c=0.5):
    return {"kind": "zipf", "bins": bins, "bayes_error": bayes_error, "c": c}


def flat(bins, c=0.5):
    return {"kind": "discrete", "p": [1] * bins, "q": [1] * bins, "c": c}


def crossed(group, models, rules, sizes, every=1, scheme="full"):
    """The combinations, or an evenly spread share of them."""
    for (i, model), (j, rule), (k, n) in product(*map(enumerate, (models, rules, sizes))):
        if (i + j + k) % every == 0:
            yield group, {"model": model, "sample": {"n": n, "scheme": scheme}, "rules": [rule]}


def design():
    rules, sizes = ["lda", "knn", "tree", RIDGE], [20, 40, 80, 200]
    balanced = [gaussian(d, error) for d in (2, 10) for error in (0.01, 0.08, 0.2, 0.35, None)]
    yield from crossed("Gaussian", balanced, rules, sizes, every=2)
    yield from crossed("Gaussian", balanced, rules, sizes[:2], every=4, scheme="stratified")
    yield from crossed("Gaussian", [gaussian(40, 0.1), gaussian(40)], rules, sizes[:3], every=2)
    unbalanced = [gaussian(5, 0.05, c=0.8), gaussian(5, 0.15, c=0.8), gaussian(5, c=0.8)]
    unbalanced += [gaussian(3, 0.06, c=0.1), gaussian(2, c=0.65)]
    yield from crossed("unbalanced", unbalanced, rules, sizes, every=2)
    one = [gaussian(500, error, 1) for error in (0.1, 0.18, 0.25, 0.32)]
    yield from crossed("selection", one, [selecting(1)], [20, 30, 50, 100])
    yield from crossed("selection", one, [selecting(3), selecting(1, "knn")], [30, 50], every=2)
    few = [gaussian(50, 0.2, 1), gaussian(50, 0.3, 1), gaussian(300, 0.1, 5), gaussian(300)]
    few += [gaussian(300, 0.1, 20), gaussian(100, 0.1, 2, c=0.75)]
    picks = [selecting(1), selecting(5), selecting(10, "dlda"), selecting(3, "tree")]
    yield from crossed("selection", few, picks, [20, 50], every=2)
    bins = [zipf(4, 0.1), zipf(8, 0.1), zipf(32, 0.2), zipf(8, 0.35), zipf(16, 0.15, 0.75)]
    bins += [flat(2), flat(8), flat(64), {"kind": "dirichlet", "bins": 8, "c": {"beta": [1, 1]}}]
    yield from crossed("discrete", bins, ["histogram", "obc"], sizes, every=2)
    real = [table("sklearn:breast_cancer", 3), table("sklearn:breast_cancer")]
    yield from crossed("real data", real, [*rules, selecting(2)], sizes[:3], every=2)
    # A weak signal may be fitted the wrong way round, which is worse than guessing.
    weak = [gaussian(1, error) for error in (0.36, 0.4, 0.44)]
    yield from crossed("Gaussian", weak, ["lda"], sizes[:3])
    weak = [zipf(2, 0.35), zipf(2, 0.42), flat(1, 0.58), flat(1, 0.65)]
    yield from crossed("discrete", weak, ["histogram"], sizes[:3])
    # Here the right feature gives a very low error, and any other gives 0.5.
    strong = [gaussian(2000, error, 1) for error in (0.06, 0.13, 0.19)]
    picks = [selecting(1), selecting(1, "tree"), selecting(2, "knn")]
    yield from crossed("selection", strong, picks, [16, 22, 34], every=2)
    yield from crossed("selection", [gaussian(500, 0.25, 1)], picks, [40], 1, "stratified")


def penalised(**penalties):
    return {"kind": "logistic", **penalties}


def design_for_auc():
    yield from design()
    rules = ["logistic", penalised(l2=1000), penalised(l1=2), penalised(l1=6), "svm"]
    models = [gaussian(10, 0.05), gaussian(3, 0.02), gaussian(5, 0.25), gaussian(25, 0.15, 3)]
    models += [gaussian(5, 0.08, c=0.75), gaussian(2, 0.15, c=0.8), gaussian(4)]
    yield from crossed("penalised", models, rules, [20, 50, 100], 2, "stratified")
    rare = [gaussian(3, 0.02, c=0.9), gaussian(6, 0.08, c=0.9), gaussian(2, 0.04, c=0.95)]
    yield from crossed("unbalanced", rare, ["logistic", "tree", "qda", "knn"], [40, 120], 2)
    yield from crossed("Gaussian", models[:3], ["logistic", "tree"], [10, 400], 2, "stratified")


def with_subjects():
    """Subjects of one class, and centres of both. Nothing was tuned on these."""
    models = [gaussian(2, 0.1), gaussian(10, 0.25), gaussian(5), gaussian(3, 0.08, c=0.75)]
    models += [gaussian(100, 0.15, 2)]
    shapes = [(8, 5), (12, 2), (16, 10), (40, 3)]
    for (i, base), (j, icc), (k, (count, size)) in product(
        *map(enumerate, (models, (0.1, 0.5, 0.9), shapes))
    ):
        rules = [selecting(2), "dlda"] if base["features"] > 10 else ["lda", "knn", RIDGE, "tree"]
        model = {"kind": "clustered", "base": base, "size": size, "icc": icc}
        rule, scheme = rules[(i + j + k) % len(rules)], ("full", "stratified")[(i + k) % 2]
        yield from crossed(f"icc {icc}", [model], [rule], [count * size], scheme=scheme)
    risk = {"kind": "logistic", "features": 4, "auc": 0.75, "c": 0.7, **TESTED}
    for icc, (count, size) in product((0.05, 0.3, 0.7), [(5, 20), (20, 5)]):
        model = {"kind": "clustered", "base": risk, "size": size, "icc": icc}
        yield from crossed("centres", [model], [RIDGE], [count * size])


def held_out_for_auc(data: Path | None = None):
    yield from held_out(data)
    rules = ["logistic", penalised(l2=1e4), penalised(l1=4, standardize=True)]
    rules += [penalised(l1=1, l2=1), {"kind": "svm", "cost": 0.01}, {"kind": "svm", "cost": 100}]
    models = [gaussian(8, 0.03), gaussian(15, 0.1), gaussian(1, 0.2), gaussian(60, 0.2, 5)]
    models += [{"kind": "gaussian", "features": 5, "mean1": 1, "c": 0.75}, gaussian(12)]
    models += [{"kind": "logistic", "features": 5, "auc": 0.65, "c": 0.85, **TESTED}]
    yield from crossed("penalised", models, rules, [30, 60, 140], 3, "stratified")


def held_out(data: Path | None = None):
    """`data` is a folder with nki295.csv.gz and spect.csv.gz."""
    forest = {"kind": "bagging", "members": 5, "base": {"kind": "tree", "max_depth": 3}}
    one_nn, stump = {"kind": "knn", "neighbors": 1}, {"kind": "tree", "max_depth": 1}
    rules = ["lda", {"kind": "knn", "neighbors": 7}, "tree", "logistic", "qda", one_nn, "dlda"]
    sizes = [24, 35, 60, 150]
    models = [gaussian(4, 0.03), gaussian(6, 0.12, covariance={"ar": 0.6}), gaussian(1, 0.3)]
    models += [gaussian(20, 0.25, 4), gaussian(6)]
    yield from crossed("Gaussian", models, rules, sizes, every=5)
    yield from crossed("Gaussian", models, [stump, "svm", forest], [30], 2, "stratified")
    corners = [[{"mean": [1, 1]}, {"mean": [-1, -1]}], [{"mean": [1, -1]}, {"mean": [-1, 1]}]]
    xor = {"kind": "mixture", "features": 2, "classes": corners, **TESTED}
    yield from crossed("Gaussian", [xor], rules, sizes, every=5)
    risk = {"kind": "logistic", "features": 8, "auc": 0.75, "c": 0.7, **TESTED}
    unbalanced = [gaussian(4, 0.1, c=0.25), gaussian(8, 0.04, c=0.88), gaussian(3, c=0.3), risk]
    yield from crossed("unbalanced", unbalanced, rules, sizes, every=5)
    one = [gaussian(1000, 0.22, 1), gaussian(200, 0.28, 1), gaussian(200, 0.15, 1)]
    yield from crossed("selection", one, [selecting(1), selecting(2, "logistic")], sizes[:3], 2)
    many = [gaussian(400, 0.15, 3), gaussian(1000, 0.05, 10), gaussian(150), gaussian(20, 0.3, 2)]
    picks = [selecting(2), selecting(4, "knn"), selecting(15, "nearest_mean")]
    yield from crossed("selection", many, picks, sizes[:3], every=3)
    bins = [
        zipf(6, 0.05),
        zipf(12, 0.25),
        zipf(50, 0.15),
        zipf(5, 0.2, 0.3),
        flat(4),
        flat(20, 0.7),
    ]
    yield from crossed("discrete", bins, ["histogram", "obc"], sizes, every=3)
    real = [table("sklearn:digits", 20, classes=["3", "8"])]
    real += [table("sklearn:digits", 5, classes=["1", "9"])]
    yield from crossed("real data", real, [*rules[:4], selecting(1)], sizes[:3], every=3)
    if data:
        genes = [table(data / "nki295.csv.gz", 500), table(data / "nki295.csv.gz", 100)]
        yield from crossed("real data", genes, [selecting(1), *picks], [20, 30], every=2)
        yield from crossed("real data", [table(data / "nki295.csv.gz", 10)], rules[:4], [50])
        spect = table(data / "spect.csv.gz", 4, exclude=["split"], discretize=2)
        yield from crossed("real data", [spect], ["histogram"], [24, 60])
