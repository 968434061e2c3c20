"""By default, the scores of different fits are never ranked together."""

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.errors import InputError
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

SHRUNKEN = {"kind": "logistic", "l2": 100}


def study(mean1, sizes, rule, features=5, **more):
    return {
        "model": {"kind": "gaussian", "features": features, "mean1": mean1},
        "sample": {"sizes": sizes, "scheme": "stratified"},
        "rules": [rule],
        "measures": ["auc"],
    } | more


@pytest.mark.parametrize(
    ("sizes", "folds"), [([15, 15], 10), ([6, 6], 10), ([5, 5], 10), ([27, 3], 10), ([18, 2], 5)]
)
def test_noise_has_an_auc_of_a_half_however_small_the_folds(sizes, folds):
    estimators = [{"kind": "cv", "folds": folds}, {"kind": "cv", "name": "pooled", "pool": True}]
    found = simulate_in_memory(study(0, sizes, SHRUNKEN, estimators=estimators), 400)
    by_fold, pooled = found["estimated_measure"][0, :, 0]
    assert_mean(by_fold, 0.5)
    assert pooled.mean() < 0.35


def test_a_constant_classifier_has_an_auc_of_a_half():
    spec = study(1, [22, 8], {"kind": "logistic", "l1": 1000}, estimators=["cv"])
    assert (simulate_in_memory(spec, 20)["estimated_measure"] == 0.5).all()


def test_tuning_by_the_auc_finds_the_strong_penalty_and_its_correction_is_fair():
    tuned = {"kind": "tuned", "base": "logistic", "grid": {"l2": [0.1, 10, 1000]}, "measure": "auc"}
    reverse = tuned | {"grid": {"l2": [1000, 10, 0.1]}}  # the earliest wins a tie
    chosen = simulate_in_memory(study(0.3, [15, 15], reverse, 15, record=["chosen"]), 200)["chosen"]
    assert np.bincount(chosen.ravel().astype(int)).argmax() == 0
    estimators = ["inner", {"kind": "bbc", "resamples": 20}]
    found = simulate_in_memory(study(0, [15, 15], tuned, 15, estimators=estimators), 200)
    inner, corrected = found["estimated_measure"][0, :, 0]
    assert_mean(corrected, 0.5)
    assert inner.mean() > corrected.mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    "spec",
    [
        study(2 * 1.645 / 10**0.5, [50, 50], "logistic", features=10),
        study(1, [45, 15], {"kind": "logistic", "l2": 10_000}),
    ],
)
def test_the_recommended_interval_covers_separable_and_penalised_fits(spec):
    found = simulate_in_memory(
        spec | {"intervals": [{"kind": "recommended", "measure": "auc"}]}, 300
    )
    low, true, high = (
        found[key].ravel() for key in ("interval_low", "true_measure", "interval_high")
    )
    assert ((low <= true) & (true <= high)).mean() > 0.95 - 2 * np.sqrt(0.95 * 0.05 / 300)
    assert (high - low).mean() < 0.35


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_assess_ranks_within_each_fit():
    labels = np.arange(60) >= 45
    values = 0.01 * (np.random.default_rng(0).normal(size=(60, 5)) + labels[:, None])
    table = pd.DataFrame(values, columns=list("abcde")).assign(label=labels.astype(int))
    found = simlab.assess(table, rule={"kind": "logistic", "l2": 1})
    assert found.measures["auc"] == pytest.approx(0.94, abs=0.08)  # over two standard errors
    assert found.intervals["auc"][0] < 0.94 < found.intervals["auc"][1]
    assert simlab.assess(table, rule={"kind": "logistic", "l1": 100}).measures["auc"] == 0.5


def test_an_interval_from_test_sets_of_one_point_is_refused():
    spec = study(1, [6, 6], "lda", intervals=[{"kind": "corrected_t", "measure": "auc"}])
    with pytest.raises(InputError, match="leaves 1 of 12 points to test"):
        prepare(spec)
