"""Each measure against scikit-learn or a plain formula, and the truths against known values."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from simlab.science.core.kinds import built_in_kinds
from simlab.science.core.responses import Responses
from simlab.science.measures.base import Measure
from simlab.science.measures.rates import ClassError
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.measures.plain import COSTS, EVERY_MEASURE


def slope(y, p, w):
    fit = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky")
    return fit.fit(logit(p)[:, None], y, w).coef_.item()


PLAIN = {
    "sensitivity": lambda y, r, w: metrics.recall_score(y, r, sample_weight=w),
    "specificity": lambda y, r, w: metrics.recall_score(y, r, sample_weight=w, pos_label=0),
    "ppv": lambda y, r, w: metrics.precision_score(y, r, sample_weight=w),
    "npv": lambda y, r, w: metrics.precision_score(y, r, sample_weight=w, pos_label=0),
    "balanced_error": lambda y, r, w: 1 - metrics.balanced_accuracy_score(y, r, sample_weight=w),
    "class_error": lambda y, r, w: 1 - metrics.recall_score(y, r, sample_weight=w),
    "cost": lambda y, r, w: (
        (metrics.confusion_matrix(y, r, sample_weight=w) * COSTS).sum() / sum(w)
    ),
    "auc": lambda y, r, w: metrics.roc_auc_score(y, r, sample_weight=w),
    "brier": lambda y, r, w: metrics.brier_score_loss(y, r, sample_weight=w),
    "log_loss": lambda y, r, w: metrics.log_loss(y, r, sample_weight=w),
    "f1": lambda y, r, w: metrics.f1_score(y, r, sample_weight=w),
    "mcc": lambda y, r, w: metrics.matthews_corrcoef(y, r, sample_weight=w),
    "average_precision": lambda y, r, w: metrics.average_precision_score(y, r, sample_weight=w),
    "net_benefit": lambda y, p, w: (w * (p > 0.3)) @ (y - (1 - y) * 3 / 7) / sum(w),
    "calibration_slope": slope,
    "calibration_intercept": lambda y, p, w: brentq(lambda a: w @ (y - expit(a + logit(p))), -9, 9),
}


def responses_of(measure, y, p, weights):
    values = {"labels": p > 0.5, "scores": p, "probabilities": np.stack([1 - p, p], -1)}
    return Responses(values[measure.needs], y.astype(np.uint8), weights)


def test_every_built_in_measure_has_a_plain_twin():
    assert PLAIN.keys() | {"mape"} == built_in_kinds("measure").keys()


@pytest.mark.parametrize(
    "measure", [*map(Measure.parse, EVERY_MEASURE), ClassError(number=1)], ids=lambda m: m.kind
)
@pytest.mark.parametrize("points", [40, 700])
def test_a_measure_equals_its_plain_twin_with_ties_and_weights(measure, points):
    rng = np.random.default_rng(points)
    p = rng.integers(1, 10, (3, points, 2)) / 10
    y, weights = rng.random(p.shape) < p, rng.integers(0, 4, p.shape).astype(np.uint8)
    found = measure.value(responses_of(measure, y, p, weights))
    for trial, group in np.ndindex(found.shape):
        labels, chances, w = (each[trial, :, group] for each in (y, p, weights))
        response = (chances > 0.5).astype(int) if measure.needs == "labels" else chances
        expected = PLAIN[measure.kind](labels.astype(int), response, w.astype(float))
        assert found[trial, group] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("given", [[0, 1, 2, 3], [0, 2], [1]])
def test_f1_and_mcc_of_more_classes_equal_scikit_learns(given):
    rng = np.random.default_rng(0)
    y, said, w = rng.integers(3, size=50), rng.choice(given, 50), rng.random(50)
    responses = Responses(*(each[None, :, None] for each in (said, y, w)), classes=4)
    f1, mcc = (Measure.parse(kind).of(responses).item() for kind in ("f1", "mcc"))
    assert f1 == pytest.approx(metrics.f1_score(y, said, average="macro", sample_weight=w))
    assert mcc == pytest.approx(metrics.matthews_corrcoef(y, said, sample_weight=w), abs=1e-7)


@pytest.mark.parametrize(
    "kind",
    [
        "sensitivity",
        "ppv",
        "balanced_error",
        "auc",
        "calibration_slope",
        "f1",
        "mcc",
        "average_precision",
    ],
)
def test_a_value_that_needs_positives_is_nan_without_them(kind):
    measure, p = Measure.parse(kind), np.linspace(0.1, 0.4, 5)[None, :, None]
    assert np.isnan(measure.value(responses_of(measure, 0 * p, p, np.ones(p.shape)))).all()


def test_separated_classes_have_no_calibration_slope():
    measure, p = Measure.parse("calibration_slope"), np.linspace(0.1, 0.9, 6)[None, :, None]
    assert np.isnan(measure.value(responses_of(measure, p > 0.5, p, np.ones(p.shape)))).all()


def lda_study(shift, n, n0, estimators):
    return {
        "model": {"kind": "gaussian", "features": 5, "mean1": shift},
        "sample": {"n": n, "n0": n0, "scheme": "stratified"},
        "rules": ["lda"],
        "estimators": estimators,
        "measures": ["auc", "sensitivity", "specificity"],
    }


def test_the_reference_values_with_signal():
    found = simulate_in_memory(lda_study(0.5, 36, 24, ["resub", "loo"]), 20_000)
    for values, expected in zip(found["true_measure"][0], (0.7301, 0.6428, 0.6884), strict=True):
        assert_mean(values, expected, 0.0002)
    resub, loo = found["estimated_measure"][0, :, 0]
    assert_mean(resub, 0.8424, 0.0002)
    assert_mean(loo, 0.6979, 0.0012)


def test_the_reference_values_on_noise():
    found = simulate_in_memory(lda_study(0, 30, 15, ["resub", "loo", "lpo"]), 5000)
    resub, loo, lpo = found["estimated_measure"][0, :, 0]
    assert_mean(resub, 0.7270, 0.0002)
    assert_mean(loo, 0.4668, 0.0015)
    assert_mean(lpo, 0.5)


def test_leave_pair_out_is_unbiased_for_a_point_fewer_in_each_class():
    lpo = simulate_in_memory(lda_study(0.5, 16, 10, ["lpo"]), 20_000)["estimated_measure"][0, 0, 0]
    true = simulate_in_memory(lda_study(0.5, 14, 9, []), 20_000)["true_measure"][0, 0]
    assert_mean(lpo, true.mean(), true.std() / len(true) ** 0.5)
