"""Estimates of measures against loops that refit scikit-learn on the same splits."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB

from simlab.science.batch import Batch
from simlab.science.core.splits import (
    Bootstrap,
    Folds,
    LeaveOneOut,
    LeavePairOut,
    RandomSplits,
    RankingFolds,
)
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory

SPEC = {
    "model": {"kind": "gaussian", "features": 2, "mean1": 0.8, "test_points": 10},
    "sample": {"n": 14, "n0": 8, "scheme": "stratified"},
    "rules": [GaussianNB()],
    "measures": ["auc", "brier", "sensitivity"],
}
SAMPLE = Batch(prepare(SPEC).cells[0], range(1)).sample
X, Y = SAMPLE.features[0], SAMPLE.labels[0]


def measured(y, p, weights=None):
    return np.array(
        [
            roc_auc_score(y, p, sample_weight=weights),
            brier_score_loss(y, p, sample_weight=weights),
            recall_score(y, p > 0.5, sample_weight=weights),
        ]
    )


def fitted(weights):
    rows = np.repeat(np.arange(len(Y)), weights)
    return GaussianNB().fit(X[rows], Y[rows]).predict_proba(X)[:, 1]


def sets_of(splits):
    return splits.weights(SAMPLE, range(splits.count_in(SAMPLE)))[0].T


def pooled(sets):
    held = [(Y[w == 0], fitted(w)[w == 0]) for w in sets]
    return measured(*map(np.concatenate, zip(*held, strict=True)))


def averaged(sets):
    return np.mean([pooled([w]) for w in sets], axis=0)


def estimated(estimator):
    return simulate_in_memory(SPEC | {"estimators": [estimator]}, 1)["estimated_measure"].ravel()


def test_resubstitution_and_leave_one_out():
    assert estimated("resub") == pytest.approx(measured(Y, fitted(1)))
    assert estimated("loo") == pytest.approx(pooled(sets_of(LeaveOneOut())))


def test_cross_validation_pools_each_partition_or_averages_the_folds():
    cv, sets = (
        {"kind": "cv", "folds": 3, "repeats": 2, "stratify": True},
        sets_of(Folds(3, 2, True)),
    )
    by_partition, by_fold = (pooled(sets[:3]) + pooled(sets[3:])) / 2, averaged(sets)
    assert estimated(cv | {"pool": True}) == pytest.approx(by_partition)
    assert estimated(cv | {"pool": False}) == pytest.approx(by_fold)
    assert estimated(cv) == pytest.approx([by_fold[0], *by_partition[1:]])


@pytest.mark.parametrize("folds", [6, 14])
def test_a_fold_of_one_class_takes_a_point_of_the_other_from_its_training_set(folds):
    plain, sets = sets_of(Folds(folds, 2, False)), sets_of(RankingFolds(folds, 2, False))
    lacking = [len(set(Y[w == 0])) == 1 for w in plain]
    assert any(lacking)
    assert ((plain - sets).sum(axis=1) == lacking).all()
    assert all(len(set(Y[w == 0])) == 2 for w in sets)
    assert (sets[4:9] == RankingFolds(folds, 2, False).weights(SAMPLE, range(4, 9))[0].T).all()
    found = estimated({"kind": "cv", "folds": folds, "repeats": 2})
    assert found[0] == pytest.approx(averaged(sets)[0])


def test_subsampling_averages_its_splits():
    estimator = {"kind": "subsampling", "repeats": 4, "test_fraction": 0.3, "stratify": True}
    assert estimated(estimator) == pytest.approx(averaged(sets_of(RandomSplits(0.3, True, 4))))


def test_leave_pair_out_compares_each_pair_on_one_fit():
    pairs = [(i, j) for i in np.flatnonzero(~Y) for j in np.flatnonzero(Y)]
    sets = [1 - np.isin(np.arange(len(Y)), pair) for pair in pairs]
    assert sorted(map(tuple, sets)) == sorted(map(tuple, sets_of(LeavePairOut())))
    zero, one = np.transpose([fitted(w)[list(pair)] for w, pair in zip(sets, pairs, strict=True)])
    brier = (8 * np.mean(zero**2) + 6 * np.mean((1 - one) ** 2)) / 14
    assert estimated("lpo") == pytest.approx([np.mean(one > zero), brier, np.mean(one > 0.5)])


def test_optimism_is_harrells_correction():
    sets = sets_of(Bootstrap(6, True))
    gaps = [measured(Y, fitted(w), w) - measured(Y, fitted(w)) for w in sets]
    found = estimated({"kind": "optimism", "resamples": 6, "stratify": True})
    assert found == pytest.approx(measured(Y, fitted(1)) - np.mean(gaps, axis=0))


def test_optimism_stays_within_a_measures_range():
    spec = {
        "model": {"kind": "gaussian", "features": 1, "mean1": 0},
        "sample": {"n": 4},
        "rules": ["lda", "majority"],
        "estimators": [{"kind": "optimism", "resamples": 2}],
        "measures": ["npv", "ppv"],
    }
    found = simulate_in_memory(spec, 300)
    for values in found["estimated_error"], found["estimated_measure"]:
        assert (np.nanmin(values), np.nanmax(values)) == (0, 1)


def test_the_bootstrap_averages_aucs_and_pools_the_rest():
    sets = sets_of(Bootstrap(6, True))
    both = [w for w in sets if len(set(Y[w == 0])) == 2]
    zero = np.array([averaged(both)[0], *pooled(sets)[1:]])
    options = {"resamples": 6, "stratify": True}
    assert estimated({"kind": "boot0"} | options) == pytest.approx(zero)
    blend = 0.368 * measured(Y, fitted(1)) + 0.632 * zero
    assert estimated({"kind": "boot632"} | options) == pytest.approx(blend)


@pytest.mark.parametrize("rule", ["lda", "nearest_mean"])
def test_fast_routes_give_the_measures_of_refitting(rule):
    every_feature = {"kind": rule, "name": "refitted", "select": {"kind": "ttest", "features": 2}}
    changes = {"rules": [rule, every_feature], "estimators": ["loo", "cv", "lpo", "optimism"]}
    fast, refitted = simulate_in_memory(SPEC | changes, 30)["estimated_measure"]
    np.testing.assert_allclose(fast, refitted, atol=1e-5)


def test_measures_change_no_error():
    changes = {"rules": ["lda", "qda"], "estimators": "all"}
    with pytest.warns(UserWarning, match="no meaning"):
        more = simulate_in_memory(SPEC | changes, 20)
    alone = simulate_in_memory(SPEC | changes | {"measures": []}, 20)
    for name in alone:
        np.testing.assert_allclose(more[name], alone[name], atol=1e-12)


@pytest.mark.filterwarnings("ignore:with `c")
def test_a_class_that_the_sample_lacks_has_no_estimate():
    spec = SPEC | {"rules": ["lda"], "sample": {"n": 6, "n0": 6, "scheme": "stratified"}}
    found = simulate_in_memory(spec | {"estimators": [{"kind": "loo", "c": 0}, "resub"]}, 3)
    assert np.isnan(found["estimated_error"][0, 0]).all()
    assert np.isnan(found["estimated_measure"][0, :, 2]).all()


def test_one_classes_estimate_is_not_silently_scored_against_both():
    with pytest.warns(UserWarning, match=r"measures: \[sensitivity\]"):
        prepare(SPEC | {"estimators": [{"kind": "loo", "c": 0}]})
