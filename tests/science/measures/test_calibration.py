"""Calibration has a value where probabilities reach 0 or 1."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from simlab.extending import Responses, SimpleMeasure
from simlab.kinds import CalibrationSlope
from simlab.science.batch import Batch
from simlab.spec.provenance import approximations
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

MEASURES = ["calibration_slope", "calibration_intercept"]


def test_separable_fits_have_a_true_slope():
    spec = {
        "model": {"kind": "logistic", "features": 8, "auc": 0.8, "c": 0.85},
        "sample": {"n": 40},
        "rules": ["logistic"],
        "measures": MEASURES,
        "record": ["drawn_n0"],
    }
    found = simulate_in_memory(spec, 400)
    slopes = found["true_measure"][0, 0, found["drawn_n0"] < 40]
    assert_mean(slopes, 0.143, 0.003)


def test_the_slope_of_steep_log_odds_has_its_closed_form():
    spec = {
        "model": {"kind": "gaussian", "features": 12, "mean1": 0.4},
        "sample": {"n": 16, "scheme": "stratified"},
        "rules": ["lda", "logistic"],
        "measures": MEASURES,
    }
    batch = Batch(prepare(spec).cells[0], range(60))
    weights = np.array([batch.trained(rule).classifiers.weights[:, 0] for rule in (0, 1)])
    assert np.linalg.norm(weights, axis=2).max() > 100  # so some probabilities round to 0
    # Normal scores of one variance have the log odds (difference of means / variance) · score.
    expected = 0.4 * weights.sum(axis=2) / (weights**2).sum(axis=2)
    np.testing.assert_allclose(simulate_in_memory(spec, 60)["true_measure"][:, 0], expected, 1e-5)


def test_a_probability_of_0_counts_as_the_stated_bound():
    rng = np.random.default_rng(0)
    p = rng.integers(0, 4, 300) / 3
    y = (rng.random(300) < 0.1 + 0.8 * p).astype(np.uint8)
    responses = Responses(np.c_[1 - p, p][None, :, None], y[None, :, None], np.ones((1, 1, 1)))
    log_odds = np.log(p.clip(min=2.0**-52) / (1 - p).clip(min=2.0**-52))
    plain = LogisticRegression(C=np.inf, tol=1e-10).fit(log_odds[:, None], y)
    assert CalibrationSlope().of(responses) == pytest.approx(plain.coef_[0], rel=1e-5)


def test_rules_that_count_votes_have_calibration():
    forest = {"kind": "bagging", "members": 5, "base": "tree"}
    spec = {
        "model": {"kind": "gaussian", "features": 2, "mean1": 0.7, "test_points": 300},
        "sample": {"n": 60, "scheme": "stratified"},
        "rules": ["knn", forest],
        "estimators": ["cv"],
        "measures": MEASURES,
    }
    found = simulate_in_memory(spec, 5)
    assert np.isfinite(found["true_measure"]).all()
    assert np.isfinite(found["estimated_measure"]).all()


def test_an_own_measure_with_a_threshold_has_the_accuracy_that_the_result_states():
    class Flagged(SimpleMeasure):
        needs = "scores"

        def value_one(self, y, response, weights):
            return np.average(response > 0.7, weights=weights * y)

    spec = {
        "model": {"kind": "gaussian", "features": 3, "mean1": 0.6},
        "sample": {"n": 30, "scheme": "stratified"},
        "rules": ["lda"],
        "measures": [Flagged()],
    }
    (note,) = approximations(study := prepare(spec))
    assert "flagged comes from numerical integration" in note
    fit = Batch(study.cells[0], range(50)).trained(0).classifiers
    mean = 0.6 * fit.weights.sum(axis=2) + fit.offset
    expected = norm.sf(0.7, mean, np.linalg.norm(fit.weights, axis=2)).ravel()
    assert simulate_in_memory(spec, 50)["true_measure"].ravel() == pytest.approx(expected, abs=1e-7)
