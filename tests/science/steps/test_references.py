"""Studies with steps whose results are known from independent implementations."""

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.spec.loading import load
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

FIVE_FOLDS = [{"kind": "cv", "folds": 5}]
GAPS = {"kind": "incomplete", "share": 0.25}
GAPS |= {"base": {"kind": "gaussian", "features": 5, "mean1": 0.7, "test_points": 1000}}


def study(model, sizes, steps, base, **more):
    rule = {"kind": "pipeline", "steps": steps, "base": base}
    sample = {"sizes": sizes, "scheme": "stratified"}
    return {"seed": 1, "model": model, "sample": sample, "rules": [rule]} | more


def test_pca_before_lda():
    model = {"kind": "gaussian", "features": 50, "mean1": 0.8, "informative": 5}
    spec = study(model, [20, 20], [{"kind": "pca", "components": 3}], "lda", estimators=FIVE_FOLDS)
    found = simulate_in_memory(spec, 2000)
    assert_mean(found["true_error"].ravel(), 0.3575, 0.0009)
    assert_mean(found["estimated_error"].ravel(), 0.3745, 0.0019)


def test_oversampling_once_finds_a_signal_in_noise():
    model = {"kind": "gaussian", "features": 5, "mean1": 0, "test_points": 100}
    steps, base = [{"kind": "oversample", "once": True}], {"kind": "knn", "neighbors": 1}
    found = simulate_in_memory(study(model, [48, 12], steps, base, estimators=FIVE_FOLDS), 3000)
    assert_mean(found["estimated_error"].ravel(), 0.1307, 0.0007)
    assert_mean(found["true_error"].ravel(), 0.5)


def test_imputation_before_lda():
    spec = study(GAPS, [20, 20], ["impute"], "lda")
    errors = simulate_in_memory(spec, 1000)["true_error"].ravel()
    assert_mean(errors, 0.2869, 0.0005)
    assert simulate_in_memory(spec, 1, first=7)["true_error"].item() == errors[7]
    assert_mean(np.isnan(Batch(prepare(spec).cells[0], range(50)).sample.features).ravel(), 0.25)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": ["lda"]}, r"rules\[0\].*`lda` cannot take the gaps.*`impute`"),
        ({"rules": [{"kind": "bagging", "base": "knn"}]}, "`knn` cannot take the gaps"),
        (study(GAPS, [5, 5], ["smote", "impute"], "lda"), r"steps\[0\].*put `impute` before it"),
        ({"estimators": ["bolstered"]}, "`bolstered` cannot take the gaps"),
        ({"model": GAPS | {"base": {"kind": "dirichlet", "bins": 4}}}, "base.*continuous"),
    ],
)
def test_what_cannot_take_gaps_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        prepare(study(GAPS, [5, 5], ["impute"], "lda") | changes)


@pytest.mark.slow
def test_the_medians_of_carriero_and_colleagues():
    published = [  # AUC, Brier score, calibration intercept and slope
        [0.837, 0.122, -0.01, 0.845],
        [0.826, 0.181, -1.62, 0.670],
        [0.835, 0.166, -1.42, 0.764],
        [0.836, 0.165, -1.42, 0.710],
    ]
    spec = load("imbalance_corrections", settings=["sweep.n=[247]"])
    *medians, mended = np.median(simulate_in_memory(spec, 2000)["true_measure"], axis=2)
    # Their figures are rounded, and come from test sets. A plain implementation came this near.
    assert (abs(np.array(medians) - published) <= [0.003, 0.003, 0.04, 0.04]).all(), medians
    assert abs(mended[2]) < 0.05
