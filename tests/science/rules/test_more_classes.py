"""Rules and estimators on more than two classes, against scikit-learn and plain loops."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from simlab.science.batch import Batch
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap, LeaveOneOut
from simlab.science.estimators.base import Estimator
from simlab.science.measures.base import Measure
from simlab.science.methods import Rule
from simlab.spec.study import prepare
from tests.science.plain import refitted_mistakes

COSTS = [[0, 1, 1.1], [2.3, 0, 1.3], [4.7, 3.1, 0]]
THIRDS = [1 / 3] * 3


def trained(rule, n=30, features=4, classes=3, trials=2, model=None, **spec):
    blocks = [{"mean": 0.7 * label, "covariance": 1 + label} for label in range(classes)]
    model = model or {"kind": "gaussian", "features": features, "classes": blocks}
    spec = {"model": model, "sample": {"n": n, "scheme": "stratified"}, "rules": [rule], **spec}
    return Batch(prepare(spec).cells[0], range(trials)).trained(0)


def refits(fit, splits, need="labels"):
    """Each refit's own points and labels, and its responses at all the points of its sample."""
    sample = fit.sample
    training = splits.training_sets(sample, range(splits.count(sample.n)))
    given = fit.rule.fit(training, fit.setting).respond(need, sample.features)
    for trial, index in np.ndindex(training.shape):
        rows = np.repeat(np.arange(sample.n), training.weights[trial, :, index])
        X = sample.features[trial]
        yield X[rows], sample.labels[trial, rows].astype(int), X, given[trial, :, index]


def plain_gaussians(X, y, new, covariance, priors=None):
    """Log masses. `covariance` gives a class's from its deviations, and from all of them."""
    present = np.unique(y)
    deviations = {k: X[y == k] - X[y == k].mean(axis=0) for k in present}
    logs = np.full((len(new), y.max() + 1), -np.inf)
    for k in present:
        matrix = covariance(deviations[k], np.vstack([*deviations.values()]), len(present))
        gaps = new - X[y == k].mean(axis=0)
        logs[:, k] = -np.einsum("ij,jk,ik->i", gaps, np.linalg.pinv(matrix, 1e-10), gaps) / 2
        logs[:, k] -= np.linalg.slogdet(matrix)[1] / 2 if covariance is separate else 0
    return logs + (0 if priors is None else np.log(priors))


def pooled(own, every, classes):
    return every.T @ every / (len(every) - classes)


def diagonal(own, every, classes):
    return np.diag(pooled(own, every, classes).diagonal())


def separate(own, every, classes):
    return own.T @ own / (len(own) - 1)


@pytest.mark.parametrize(
    ("rule", "covariance", "shape"),
    [
        ("lda", pooled, (30, 4, 3)),
        ("lda", pooled, (25, 3, 5)),
        ("lda", pooled, (12, 8, 4)),
        ("lda", pooled, (12, 40, 3)),
        ("dlda", diagonal, (24, 30, 4)),
        ("qda", separate, (90, 3, 3)),
        ("qda", pooled, (12, 9, 3)),
    ],
)
@pytest.mark.parametrize("resamples", [2, 9])
def test_discriminants(rule, covariance, shape, resamples):
    splits = Bootstrap(resamples, stratify=True)
    for X, y, new, given in refits(trained(rule, *shape), splits, "probabilities"):
        logs = plain_gaussians(X, y, new, covariance)
        expected = np.exp(logs - logs.max(axis=1, keepdims=True))
        np.testing.assert_allclose(given, expected / expected.sum(axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize(("kind", "covariance"), [("lda", pooled), ("qda", separate)])
@pytest.mark.parametrize("priors", [[0.7, 0.3], [0.5, 0.3, 0.2]])
def test_costs_and_priors(kind, covariance, priors):
    costs = np.array(COSTS)[: len(priors), : len(priors)] + 0.5
    rule = {"kind": kind, "priors": priors, "costs": costs.tolist()}
    for X, y, new, given in refits(trained(rule, 60, classes=len(priors)), LeaveOneOut()):
        risks = np.exp(plain_gaussians(X, y, new, covariance, priors)) @ costs
        assert given.tolist() == risks.argmin(axis=1).tolist()


def test_a_class_that_a_set_lacks_is_never_named():
    for rule in ("lda", "qda", "dlda", "nearest_mean", "obc", "plug_in"):
        fit = trained(rule, 12, 2)
        without = replace(
            fit.sample.whole(), resampled=(fit.sample.labels != 0).view(np.uint8)[..., None]
        )
        assert set(fit.rule.fit(without, fit.setting).predict(fit.sample.features).flat) == {1, 2}


@pytest.mark.parametrize(
    ("rule", "plain"),
    [
        ("nearest_mean", NearestCentroid()),
        (
            {"kind": "knn", "neighbors": 4, "standardize": True},
            make_pipeline(StandardScaler(), KNeighborsClassifier(4)),
        ),
        (
            {"kind": "tree", "max_depth": 1, "select": {"kind": "ttest", "features": 1}},
            make_pipeline(SelectKBest(k=1), DecisionTreeClassifier(max_depth=1)),
        ),
        (
            {"kind": "lda", "select": {"kind": "ttest", "features": 2}},
            make_pipeline(SelectKBest(k=2), LinearDiscriminantAnalysis(priors=THIRDS)),
        ),
        (LinearDiscriminantAnalysis(), LinearDiscriminantAnalysis()),
    ],
)
def test_as_scikit_learn(rule, plain):
    for X, y, new, given in refits(trained(rule, 31, 6), Bootstrap(3, stratify=True)):
        assert given.tolist() == plain.fit(X, y).predict(new).tolist()


@pytest.mark.parametrize("shared", [False, True])
def test_obc_weighs_student_densities(shared):
    means, nu, kappa = [[0, 0], [1, 1], [-1, 1]], 2, 6
    blocks = [{"mean": mean} for mean in means]
    model = {"kind": "normal_wishart", "nu": nu, "kappa": kappa, "scale": 0.9, "shared": shared}
    fit = trained("obc", 10, model=model | {"classes": blocks, "c": [0.5, 0.3, 0.2]})
    for X, y, new, given in refits(fit, LeaveOneOut(), "probabilities"):
        sizes, scatters, centres = np.bincount(y), [], []
        for k, n in enumerate(sizes):
            own, gap = X[y == k] - X[y == k].mean(axis=0), X[y == k].mean(axis=0) - means[k]
            scatters.append(own.T @ own + n * nu / (n + nu) * np.outer(gap, gap))
            centres.append(means[k] + n / (n + nu) * gap)
        masses = []
        for k, n in enumerate(sizes):
            dof = kappa + (len(y) if shared else n) - 1
            scale = 0.9 * np.eye(2) + (sum(scatters) if shared else scatters[k])
            density = stats.multivariate_t(centres[k], scale * (nu + n + 1) / (nu + n) / dof, dof)
            masses.append([0.5, 0.3, 0.2][k] * density.pdf(new))
        np.testing.assert_allclose(given, (masses / sum(masses)).T, atol=1e-9)


BINS = {"kind": "dirichlet", "bins": 4, "c": [0.5, 0.3, 0.2]}


@pytest.mark.parametrize("rule", ["histogram", "majority", "obc", {"kind": "obc", "costs": COSTS}])
def test_rules_on_bins_and_their_closed_form_leave_one_out(rule):
    fit = trained(rule, 10, trials=20, model=BINS)
    for X, y, new, given in refits(fit, LeaveOneOut()):
        counts = np.zeros((4, 3))
        np.add.at(counts, (X, y), 1)
        masses = (counts + 1) / (counts.sum(axis=0) + 4) * BINS["c"]
        if isinstance(rule, dict):
            merits = -masses @ COSTS
        else:
            merits = {
                "histogram": counts,
                "majority": counts * 0 + counts.sum(axis=0),
                "obc": masses,
            }[rule]
        assert given.tolist() == merits.round(12).argmax(axis=1)[new].tolist()
    closed = fit.refits(LeaveOneOut()).shortcut.mistakes()
    assert closed.matrix.tolist() == refitted_mistakes(fit, LeaveOneOut()).matrix.tolist()


def test_random_ties_fall_evenly_among_the_tied():
    fit = trained({"kind": "histogram", "ties": "random"}, 0, trials=3000, model=BINS)
    counts = np.bincount(fit.classifiers.form().labels.ravel())
    assert stats.chisquare(counts).pvalue > 1e-3
    assert len(counts) == 3


def test_two_classes_fast_routes_equal_the_general_ones():
    """A third class that no point has sends the same sample down the general route."""
    two, three = (trained("lda", 24, 6, classes, 5) for classes in (2, 3))
    sample = Sample(two.sample.features, two.sample.labels.view(np.uint8), two.sample.streams, 3)
    selecting = {"kind": "lda", "select": {"kind": "ttest", "features": 2}}
    bagged = {"kind": "bagging", "base": "lda", "members": 4}
    for rule in map(
        Rule.parse, ("lda", "qda", "dlda", "nearest_mean", "knn", "tree", "obc", selecting, bagged)
    ):
        fast, general = replace(two, rule=rule), replace(three, rule=rule, sample=sample)
        for estimator in map(Estimator.parse, ("resub", "loo", "cv", "boot632plus", "lpo")):
            np.testing.assert_allclose(
                estimator.estimate(general), estimator.estimate(fast), err_msg=rule.kind
            )


def test_a_stratified_bootstrap_keeps_every_class_size():
    sample = trained("lda", 23, classes=5).sample
    training = Bootstrap(400, stratify=True).training_sets(sample, range(400))
    assert (training.class_sizes == sample.class_sizes[..., None]).all()
    assert abs(training.weights.mean(axis=2) - 1).max() < 5 / 400**0.5
    between = np.corrcoef(training.weights[0])[sample.labels[0, :, None] != sample.labels[0]]
    assert abs(between).max() < 5 / 400**0.5


def test_leave_pair_out_and_the_no_information_rate():
    fit = trained("nearest_mean", 11, trials=1)
    X, y = fit.sample.features[0], fit.sample.labels[0]
    wrong, tested = np.zeros((2, 3))
    for pair in map(list, combinations(range(11), 2)):
        if y[pair[0]] != y[pair[1]]:
            given = (
                NearestCentroid().fit(np.delete(X, pair, 0), np.delete(y, pair)).predict(X[pair])
            )
            wrong[y[pair]] += given != y[pair]
            tested[y[pair]] += 1
    shares = np.bincount(y) / 11
    resub, zero, plus, pairs = (
        Estimator.parse(kind).estimate(fit)[0] for kind in ("resub", "boot0", "boot632plus", "lpo")
    )
    assert pairs == pytest.approx(shares @ (wrong / tested))
    chance = shares @ (1 - np.bincount(NearestCentroid().fit(X, y).predict(X), minlength=3) / 11)
    overfitting = (min(zero, chance) - resub) / (chance - resub)
    assert 0 < overfitting <= 1
    weight = 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)
    assert plus == pytest.approx(
        0.368 * resub + 0.632 * zero + (min(zero, chance) - resub) * weight
    )


def test_measures():
    wine = load_wine()
    model = {
        "kind": "dataset",
        "path": "sklearn:wine",
        "classes": "all",
        "features": wine.feature_names[:2],
    }
    fit = trained("qda", 40, trials=1, model=model)
    y, X = fit.sample.labels[0], fit.sample.features
    chances, given = (
        fit.classifiers.respond(need, X)[0, :, 0] for need in ("probabilities", "labels")
    )
    expected = [
        ("brier", ((chances - np.eye(3)[y]) ** 2).sum(axis=1).mean()),
        ("log_loss", log_loss(y, chances)),
        ("balanced_error", 1 - balanced_accuracy_score(y, given)),
        ({"kind": "cost", "matrix": COSTS}, np.array(COSTS)[y, given].mean()),
        ({"kind": "class_error", "number": 2}, (given[y == 2] != 2).mean()),
    ]
    for measure, value in expected:
        assert fit.apparent(Measure.parse(measure))[0] == pytest.approx(value)
