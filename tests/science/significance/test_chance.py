"""The tests against chance: their definitions, their shortcut and their size."""

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from simlab.science.batch import Batch
from simlab.science.core.relabelling import in_random_order, relabellings
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Folds
from simlab.science.numerics.streams import Streams
from simlab.science.rules.discriminants.rules import Lda
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

NOISE = {"kind": "gaussian", "features": 10, "mean1": 0, "test_points": 2}
SIGNAL = {"kind": "gaussian", "features": 4, "mean1": 0.4, "test_points": 2}


def spec_of(model, rule, test, n=24, scheme="stratified"):
    return {"model": model, "sample": {"n": n, "scheme": scheme}, "rules": [rule], "tests": [test]}


def p_values(spec, trials):
    return simulate_in_memory(spec, trials)["p_value"][0, 0]


def plain_lda_mistakes(X, y, trains):
    means = [X[trains & (y == label)].mean(axis=0) for label in (0, 1)]
    residuals = (X - np.where(y[:, None], means[1], means[0]))[trains]
    weights = np.linalg.solve(residuals.T @ residuals, means[1] - means[0])
    return (((X - np.mean(means, axis=0)) @ weights > 0) != y)[~trains].sum()


def test_permutation_follows_its_definition():
    spec = spec_of(SIGNAL, "lda", {"kind": "permutation", "permutations": 150})
    sample = in_random_order(Batch(prepare(spec).cells[0], range(3)).sample)
    folds = Folds(10, 1, False).weights(sample, range(10)) > 0
    labels = np.hstack([sample.labels[:, None], relabellings(sample, range(150))])
    for trial, found in enumerate(p_values(spec, 3)):
        X, trains = sample.features[trial], folds[trial].T
        errors = [sum(plain_lda_mistakes(X, y, each) for each in trains) for y in labels[trial]]
        assert found == np.mean(np.less_equal(errors, errors[0]))


@pytest.mark.parametrize(
    ("model", "rule", "test"),
    [
        (SIGNAL, {"kind": "lda", "priors": "estimated"}, {"by": "loo"}),
        (SIGNAL | {"c": 0.9}, {"kind": "lda", "priors": 0.3}, {"measure": "balanced_error"}),
        (SIGNAL | {"features": 19}, "lda", {"by": {"kind": "cv", "repeats": 2, "c": 0.2}}),
        (SIGNAL | {"mean0": 1e7, "mean1": 1e7 + 1}, "lda", {}),
        ({"kind": "logistic", "features": 3, "auc": 0.8, "c": 0.5}, "lda", {}),
        ({"kind": "clustered", "base": SIGNAL, "size": 2, "icc": 0.5}, "lda", {}),
    ],
)
def test_the_shortcut_agrees_with_refitting(model, rule, test, monkeypatch):
    spec = spec_of(model, rule, {"kind": "permutation", "permutations": 30} | test, scheme="full")
    quick = p_values(spec, 20)
    monkeypatch.setattr(Lda, "relabelled_mistakes", lambda *_: None)
    np.testing.assert_array_equal(quick, p_values(spec, 20))


def test_the_shortcut_is_unsure_of_ties_and_of_singular_sets():
    rng = np.random.default_rng(0)
    X = np.stack([rng.normal(size=(12, 2)), rng.normal(size=(12, 1)) * [1, 2]])
    X = np.concatenate([X, [np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (3, 1))]])
    sample = Sample(X, np.tile(np.arange(12) < 6, (3, 1)), Streams.at("tests", np.arange(3)))
    setting = prepare(spec_of(SIGNAL, "lda", "permutation")).cells[0].setting
    labels = relabellings(sample, range(50))
    _, is_sure = Lda().relabelled_mistakes(Folds(6, 1, False), sample, labels, setting)
    regular, singular, coarse = is_sure.reshape(50, 3).mean(axis=0)
    assert (regular, singular) == (1, 0)
    assert 0 < coarse < 1


def test_subjects_of_one_class_trade_labels_and_others_shuffle_their_own():
    groups = np.array([[0, 1, 1, 2, 2, 2, 3, 3, 3]])
    labels = np.array([[1, 0, 0, 0, 0, 0, 1, 0, 0]], bool)
    sample = Sample(np.empty((1, 9, 0)), labels, Streams.at("tests", np.arange(1)), groups=groups)
    patterns, counts = np.unique(relabellings(sample, range(900))[0], axis=0, return_counts=True)
    traded = ([1, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1])
    expected = [[*pure, *mixed] for pure in traded for mixed in np.eye(3, dtype=int).tolist()]
    assert sorted(patterns.astype(int).tolist()) == sorted(expected)
    assert chisquare(counts).pvalue > 1e-3


TTEST = {"kind": "ttest", "features": 2}
SUBJECTS = {"kind": "clustered", "base": NOISE, "size": 3, "icc": 0.9}
THREE = {"kind": "gaussian", "features": 3, "classes": [{"mean": 0}] * 3, "test_points": 3}
OVERSAMPLED = {"kind": "oversample", "once": True}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "rule", "test"),
    [
        (NOISE, "lda", {}),
        (NOISE, {"kind": "lda", "select": TTEST}, {"measure": "auc"}),
        (NOISE, {"kind": "lda", "select": TTEST | {"once": True}}, {}),
        (NOISE, {"kind": "tuned", "base": "knn", "grid": {"neighbors": [1, 5]}, "by": "loo"}, {}),
        (NOISE | {"c": 0.75}, {"kind": "pipeline", "steps": ["smote"], "base": "knn"}, {}),
        (NOISE | {"c": 0.75}, {"kind": "pipeline", "steps": [OVERSAMPLED], "base": "knn"}, {}),
        (NOISE | {"c": 0.8}, "lda", {"by": {"kind": "cv", "folds": 4, "stratify": True}}),
        (THREE, "lda", {}),
        (SUBJECTS, "knn", {}),
        (SUBJECTS, "knn", {"by": {"kind": "cv", "folds": 4, "ignore_groups": True}}),
        ({"kind": "discrete", "p": [0.5, 0.3, 0.2], "q": [0.5, 0.3, 0.2]}, "histogram", {}),
    ],
)
def test_permutation_holds_its_size(model, rule, test):
    test = {"kind": "permutation", "permutations": 19, "by": {"kind": "cv", "folds": 4}} | test
    found, trials = p_values(spec_of(model, rule, test, n=30), 1000), 1000
    for alpha in (0.05, 0.25):
        margin = 3 * np.sqrt(alpha * (1 - alpha) / trials)
        assert alpha / 5 < (found <= alpha).mean() <= alpha + margin


def test_permutation_ignores_the_subjects_after_a_step_with_once():
    model = {"kind": "clustered", "base": NOISE, "size": 4, "icc": 0.95}
    rule = {"kind": "pipeline", "steps": [{"kind": "oversample", "once": True}], "base": "knn"}
    test = {"kind": "permutation", "permutations": 19, "ignore_groups": True}
    assert (p_values(spec_of(model, rule, test, n=40), 10) == 0.05).all()


def test_permutation_by_row_finds_the_subjects():
    test = {"kind": "permutation", "permutations": 19, "ignore_groups": True}
    assert (p_values(spec_of(SUBJECTS, "knn", test, n=30), 50) <= 0.05).mean() > 0.8


@pytest.mark.parametrize(
    ("by", "tested"), [("loo", 24), ({"kind": "holdout", "test_fraction": 0.5}, 12)]
)
def test_binomial_agrees_with_scipy(by, tested):
    spec = spec_of(SIGNAL | {"c": 0.75}, "lda", {"kind": "binomial", "by": by})
    found = simulate_in_memory(spec | {"estimators": [by]}, 30)
    wrong = np.rint(found["estimated_error"].ravel() * tested).astype(int)
    expected = [binomtest(each, tested, 0.25, "less").pvalue for each in wrong]
    np.testing.assert_allclose(found["p_value"].ravel(), expected, rtol=1e-9)


def test_binomial_rejects_too_often():
    found = p_values(spec_of(NOISE, "lda", {"kind": "binomial", "by": "loo"}, n=40), 10_000)
    assert_mean(found <= 0.05, 0.080, 0.005)
