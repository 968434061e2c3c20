"""A `SimpleEstimator` estimates measures if it takes `measure`, and otherwise the error alone."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from simlab.extending import SimpleEstimator, check_estimator
from tests.helpers import simulate_in_memory

MODEL = {"kind": "gaussian", "features": 2, "mean1": 1}
SPEC = {
    "model": MODEL,
    "sample": {"n": 14, "scheme": "stratified"},
    "rules": ["lda"],
    "measures": ["auc", "brier", "ppv"],
}
THREE_CLASSES = {
    "model": {"kind": "gaussian", "features": 1, "classes": [{"mean": m} for m in range(3)]},
    "measures": ["brier", "balanced_error"],
}


@pytest.mark.parametrize("change", [{}, THREE_CLASSES])
def test_measures_agree_with_the_built_in_estimators(change):
    class Apparent(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng, measure):
            return measure(predict, X, y)

    class Pooled(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng, measure):
            folds = np.eye(len(y), dtype=bool)
            said = [measure.response(refit(X[~out], y[~out]), X[out]) for out in folds]
            return measure.value(y, np.concatenate(said))

    estimators = [Apparent(), Pooled(), "resub", "loo"]
    found = simulate_in_memory(SPEC | change | {"estimators": estimators}, 3)
    for name in ("estimated_error", "estimated_measure"):
        np.testing.assert_allclose(found[name][0, :2], found[name][0, 2:], 1e-5, equal_nan=False)


def test_refits_give_scores_and_probabilities_and_measures_take_weights():
    expected = []

    class Weighted(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng, measure):
            fit, w = refit(X[2:], y[2:]), rng.random(len(y))
            expected[:] = (
                roc_auc_score(y, fit.decision_function(X), sample_weight=w),
                brier_score_loss(y, fit.predict_proba(X)[:, 1], sample_weight=w),
            )
            assert np.isnan(measure(fit, X[:0], y[:0]))
            return measure(fit, X, y, weights=w)

    found = simulate_in_memory(SPEC | {"estimators": [Weighted()]}, 1)["estimated_measure"]
    np.testing.assert_allclose(found[0, 0, :2, 0], expected)


def test_an_estimator_that_takes_no_measure_gives_none():
    class Apparent(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng, measure):
            return measure(predict, X, y)

    class ErrorAlone(Apparent):
        def estimate_one(self, X, y, predict, refit, rng, **others):
            return np.mean(predict(X) != y)

    with pytest.warns(UserWarning, match="no meaning for `error_alone`"):
        found = simulate_in_memory(SPEC | {"estimators": [ErrorAlone(), Apparent()]}, 2)
    np.testing.assert_allclose(*found["estimated_error"][0])
    assert np.isnan(found["estimated_measure"][0, 0]).all()


def test_the_check_finds_an_error_rate_under_another_name():
    class Apparent(SimpleEstimator):
        ignores: bool = False

        def estimate_one(self, X, y, predict, refit, rng, measure):
            return np.mean(predict(X) != y) if self.ignores else measure(predict, X, y)

    check_estimator(Apparent(), MODEL)
    with pytest.raises(AssertionError, match="for a true `sensitivity` of"):
        check_estimator(Apparent(ignores=True), MODEL)
