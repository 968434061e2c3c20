"""A rule that should not depend on the features' origin or units gives the same results in any."""

from dataclasses import replace

import numpy as np
import pytest

from simlab.science.batch import Batch
from simlab.science.core.samples import Sample
from simlab.science.estimators.trained import Trained
from simlab.science.measures.auc import Auc
from simlab.science.measures.base import ERROR_RATE
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

TRIALS, FEATURES = 3, 4
TTEST = {"kind": "ttest", "features": 2}
SHARED = {"kind": "normal_wishart", "shared": True, "test_points": 300}

# What leaves a rule as it is, besides a shift: a unit for each feature, or one for all.
EACH_UNIT = {
    "lda": {"kind": "lda", "priors": "estimated"},
    "lda_shrunken": {"kind": "lda", "shrinkage": "auto"},
    "dlda": {"kind": "dlda"},
    "qda": {"kind": "qda"},
    "qda_selecting": {"kind": "qda", "select": TTEST},
    "qda_standardized": {"kind": "qda", "standardize": True},
    "tree": {"kind": "tree"},
    "knn_standardized": {"kind": "knn", "standardize": True, "select": TTEST},
    "nearest_mean_standardized": {"kind": "nearest_mean", "standardize": True},
    "bagged_lda": {"kind": "bagging", "members": 3, "base": "lda"},
    "obc": {"kind": "obc"},
    "obc_shared": {"kind": "obc", "prior": SHARED},
    "plug_in": {"kind": "plug_in", "select": TTEST},
    "plug_in_shared": {"kind": "plug_in", "prior": SHARED},
}
EACH_UNIT_OF_TWO_CLASSES = {
    "qda_costs": {"kind": "qda", "costs": [[0, 1], [3, 0]]},
    "logistic": {"kind": "logistic"},
    "ridge": {"kind": "logistic", "l2": 1, "standardize": True},
    "lasso": {"kind": "logistic", "l1": 1, "standardize": True},
    "firth": {"kind": "logistic", "firth": True},
    "shrunk": {"kind": "logistic", "shrinkage": "heuristic"},
    "chosen_lasso": {"kind": "lasso", "folds": 3, "penalties": 10},
    "rbf_standardized": {"kind": "svm", "kernel": "rbf", "standardize": True},
    "svm_standardized": {"kind": "svm", "standardize": True, "select": TTEST},
    "obc_linear": {"kind": "obc", "linear": True},
}
ONE_UNIT = {"knn": {"kind": "knn"}, "nearest_mean": {"kind": "nearest_mean"}}
NO_UNIT = {
    "svm": {"kind": "svm"},
    "plain_ridge": {"kind": "logistic", "l2": 1},
    "plain_lasso": {"kind": "logistic", "l1": 1},
}
RULES = EACH_UNIT | EACH_UNIT_OF_TWO_CLASSES | ONE_UNIT | NO_UNIT
ESTIMATORS = [
    "resub",
    "loo",
    {"kind": "cv", "folds": 8},
    {"kind": "boot0", "resamples": 8, "stratify": True},
    {"kind": "bolstered", "draws": 5},
    {"kind": "plug_in", "test_points": 300},
    {"kind": "bayes", "prior": SHARED},
]


def frames(name, rng):
    """Origins, in standard deviations, and units."""
    far = rng.choice([-1e9, 1e5, 1e9], FEATURES)
    yield far, np.ones(FEATURES)
    if name not in NO_UNIT:
        yield 0 * far, np.full(FEATURES, 1e-8)
        yield far, np.full(FEATURES, 1e11)
    if name not in NO_UNIT | ONE_UNIT:
        yield rng.permuted([0, 0, 1e3, 1e9]), rng.permuted([1e-8, 0.3, 7e4, 1e11])


def results(rule, classes, n, origin, units):
    """The same standard normals make the sample and the test points in every frame."""
    blocks = [{"mean": 0.8 * y, "covariance": 1 + y / 2} for y in range(classes)]
    model = {"kind": "gaussian", "features": FEATURES, "classes": blocks, "test_points": 300}
    sample = {"n": n, "scheme": "stratified"}
    spec = {"model": model, "sample": sample, "rules": [rule], "estimators": ESTIMATORS}
    cell = prepare(spec).cells[0]
    batch = Batch(cell, range(TRIALS))
    drawn, truth = batch.sample, batch.truth
    moved = Sample((drawn.features + origin) * units, drawn.labels, drawn.streams, classes)
    laws = [
        replace(each, means=(each.means + origin) * units, blocks=each.blocks * np.diag(units**2))
        for each in truth.classes
    ]
    truth, trained = replace(truth, classes=laws), Trained(cell.rules[0], moved, cell.setting)
    found = {"true": truth.confusion(trained.classifiers).errors}
    for estimator in cell.estimators:
        if estimator.kind != "bolstered" or np.ptp(units) == 0:  # its Gaussians are spherical
            found[estimator.kind] = estimator.estimate(trained)
    if classes == 2:
        auc = Auc()
        found["true auc"] = auc.of(truth.laws(trained.classifiers, ["scores"])["scores"])
        found["loo auc"] = cell.estimators[1].estimate_measure(trained, auc)
        found["boot0 auc"] = cell.estimators[3].estimate_measure(trained, auc)
    return found


def assert_invariant(name, classes, n, frames):
    expected = results(RULES[name], classes, n, 0, np.ones(FEATURES))
    for origin, units in frames:
        for key, found in results(RULES[name], classes, n, origin, units).items():
            # At 10⁹, the points themselves are rounded to 10⁻⁷.
            where = f"{key}, at {origin} in units of {units}"
            np.testing.assert_allclose(found, expected[key], atol=2e-5, err_msg=where)


@pytest.mark.filterwarnings("ignore:.*will be optimistic")
@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, 2) for name in RULES] + [(name, 3) for name in EACH_UNIT | ONE_UNIT],
)
def test_neither_origin_nor_units_matter(name, classes):
    assert_invariant(name, classes, 18 * classes, frames(name, np.random.default_rng(len(name))))


@pytest.mark.parametrize("name", ["lda", "qda", "dlda", "logistic", "obc", "nearest_mean"])
def test_nor_with_fewer_points_than_features(name, monkeypatch):
    """A pseudo-inverse depends on the ratios of the units."""
    monkeypatch.setitem(globals(), "FEATURES", 14)
    origin = np.full(FEATURES, 1e9)
    assert_invariant(name, 2, 12, [(origin, np.full(FEATURES, unit)) for unit in (1e-8, 1e11)])


def test_qda_on_a_model_far_from_the_origin():
    def true_errors(origin):
        model = {"kind": "gaussian", "features": 3, "mean0": origin, "mean1": origin + 1}
        spec = {"model": model, "sample": {"n": 40, "scheme": "stratified"}, "rules": ["qda"]}
        return simulate_in_memory(spec, 200)["true_error"][0]

    assert_mean(true_errors(1e9) - true_errors(0), 0)


TIES = ["lda", "dlda", "qda", "nearest_mean", "obc_shared", "logistic", "ridge", "plain_ridge"]
TIES += ["svm", "bagged_lda", "qda_standardized"]


@pytest.mark.parametrize(
    ("name", "classes"), [(name, 2) for name in TIES] + [(name, 3) for name in TIES[:5]]
)
def test_rounding_breaks_no_tie_on_binary_features(name, classes):
    """Moving the features, or listing them backwards, changes nothing but the rounding."""
    n, trials = 8 * classes, 40
    x = np.random.default_rng(0).integers(2, size=(trials, n, 2)).astype(float)
    model = {"kind": "gaussian", "features": 2, "classes": classes}
    spec = {"model": model, "sample": {"n": n, "scheme": "stratified"}, "rules": [RULES[name]]}
    measures = ["auc"] if classes == 2 else []
    cell = prepare(spec | {"estimators": ESTIMATORS[:4], "measures": measures}).cells[0]
    drawn = Batch(cell, range(trials)).sample

    def estimates(features):
        sample = Sample(features, drawn.labels, drawn.streams, classes)
        trained = Trained(cell.rules[0], sample, cell.setting)
        measures = [ERROR_RATE, *cell.measures]
        return [each.estimate_of(trained, one) for each in cell.estimators for one in measures]

    np.testing.assert_allclose(estimates(0.3 - x[..., ::-1]), estimates(x), atol=1e-12)
