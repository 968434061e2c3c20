"""Firth's correction and uniform shrinkage."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from simlab.errors import InputError
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap, BySubject
from simlab.spec.study import prepare
from tests.science import plain
from tests.science.rules.samples import CASES, answers_of_r, draw, each_set, fit, training_sets

FIRTH = {"kind": "logistic", "firth": True}


def likeliest(points, labels):
    return LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(points, labels)


def modified_score(points, labels, scores):
    """Along orthonormal axes of the design. It is 0 at Firth's fit."""
    design, p = np.c_[points - points.mean(axis=0), np.ones(len(points))], expit(scores)
    left, lengths, right = np.linalg.svd(design * np.sqrt(p * (1 - p))[:, None], False)
    kept = lengths > 1e-9 * lengths[0]
    leverages = (left[:, kept] ** 2).sum(axis=1)
    return (labels - p + leverages * (0.5 - p)) @ design @ right[kept].T / lengths[kept]


@pytest.mark.parametrize("case", answers_of_r())
def test_firth_agrees_with_brglm2(case):
    known = answers_of_r()[case]
    x, y = np.array([known["x"]], float), np.array([known["y"]], bool)
    found = plain.fit(FIRTH, Sample(x, y, plain.streams(1))).scores(x)
    np.testing.assert_allclose(found.ravel(), known["firth"], atol=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_firth_solves_its_equations_in_resamples(case):
    X, y, _ = draw(case)
    training = training_sets(X, y)
    fitted = fit(FIRTH, training)
    for index, (points, labels) in enumerate(each_set(training)):
        scores = points @ fitted.weights[0, index] + fitted.offset[0, index]
        assert abs(modified_score(points, labels, scores)).max() < 1e-7


@pytest.mark.parametrize(("n", "d", "skew"), [(8, 2, 0), (20, 10, 0), (40, 6, 3)])
def test_firth_settles_on_small_samples_and_beside_outliers(n, d, skew):
    rng = np.random.default_rng(0)
    y = np.tile(np.arange(n) % 3 == 0, (60, 1))
    x = rng.normal(size=(60, n, d)) + y[..., None]
    sample = Sample(np.exp(skew * x) if skew else x, y, plain.streams(60))
    weights = Bootstrap(10, stratify=True).weights(sample, range(10))
    scores = plain.fit(FIRTH, sample, weights).scores(sample.features)
    for t in range(60):
        own = scores[t, :, 0].repeat(weights[t, :, 0])
        assert abs(modified_score(*plain.points_of(sample, weights, t, 0), own)).max() < 1e-5


def test_firth_favours_no_feature_for_its_place_or_its_unit():
    X, y, new = draw("wide")
    units = np.geomspace(1e-3, 1e3, X.shape[1])
    scores = fit(FIRTH, training_sets(X, y)).scores(new[None])
    turned = fit(FIRTH, training_sets(X[:, ::-1] * units, y)).scores(new[None, :, ::-1] * units)
    np.testing.assert_allclose(turned, scores, atol=1e-7)


def assert_shrunk(fitted, index, points, labels, factor):
    weights = factor * likeliest(points, labels).coef_[0]
    offset = brentq(lambda b: (labels - expit(points @ weights + b)).sum(), -1e5, 1e5)
    found = points @ fitted.weights[0, index] + fitted.offset[0, index]
    np.testing.assert_allclose(found, points @ weights + offset, atol=1e-4)


@pytest.mark.parametrize("is_noise", [False, True])
def test_heuristic_shrinkage(is_noise):
    X, y, _ = draw("units", n=80)
    training = training_sets(X, np.arange(80) % 2 == 0 if is_noise else y)
    fitted, factors = fit({"kind": "logistic", "shrinkage": "heuristic"}, training), []
    for index, (points, labels) in enumerate(each_set(training)):
        risks = np.full(len(labels), labels.mean()), likeliest(points, labels).predict_proba(points)
        null, loss = (log_loss(labels, each, normalize=False) for each in risks)
        factors.append(max(0, 1 - 4 / (2 * (null - loss))))
        assert_shrunk(fitted, index, points, labels, factors[-1])
    assert max(factors) > 0
    assert (min(factors) == 0) == is_noise


@pytest.mark.parametrize("has_subjects", [False, True])
def test_bootstrap_shrinkage(has_subjects):
    X, y, _ = draw("units", n=100)
    groups = np.arange(100)[None] % 50 if has_subjects else None
    sample = Sample(X[None], y[None], plain.streams(1), groups=groups)
    fitted = plain.fit({"kind": "logistic", "shrinkage": "bootstrap", "resamples": 8}, sample)
    splits = BySubject(Bootstrap(8, False), 50) if has_subjects else Bootstrap(8, False)
    weights = splits.weights(sample.but(streams=sample.streams.child("shrinkage")), range(8))
    refits = (likeliest(*plain.points_of(sample, weights, 0, each)) for each in range(8))
    slopes = [likeliest(each.decision_function(X)[:, None], y).coef_.item() for each in refits]
    assert_shrunk(fitted, 0, X, y, np.mean(slopes))


@pytest.mark.parametrize("shrinkage", ["heuristic", "bootstrap"])
@pytest.mark.parametrize("case", CASES)
def test_a_shrunk_fit_has_the_right_mean_risk(case, shrinkage):
    X, y, _ = draw(case)
    training = training_sets(X, y, resamples=2)
    fitted = fit({"kind": "logistic", "shrinkage": shrinkage, "resamples": 10}, training)
    misses = y[:, None] - fitted.probabilities(X[None])[0, ..., 1]
    assert abs((misses * training.weights[0]).sum(axis=0)).max() < 1e-6


@pytest.mark.parametrize("other", [{"l1": 1}, {"l2": 1}, {"shrinkage": "heuristic"}], ids=str)
def test_remedies_are_not_combined(other):
    with pytest.raises(InputError, match="cannot be combined with"):
        prepare(plain.spec([FIRTH | other]))
