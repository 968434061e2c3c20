"""The tests between two rules, against other packages on the same splits."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm, t, ttest_rel
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

MODEL = {"kind": "gaussian", "features": 10, "mean1": 0.5, "test_points": 2}
SUBJECTS = {"kind": "clustered", "base": MODEL, "size": 3, "icc": 0.5}
CENTRES = SUBJECTS | {"base": {"kind": "logistic", "features": 4, "auc": 0.8, "c": 0.5}}


def spec_of(*tests, model=MODEL, rules=("knn", "nearest_mean")):
    sample = {"n": 60} | ({} if model is CENTRES else {"scheme": "stratified"})
    tests = [{"against": "nearest_mean"} | each for each in tests]
    return {"model": model, "sample": sample, "rules": [*rules], "tests": tests}


def each_trial(test, trials=6, model=MODEL):
    """simlab's p-value, with the sample and the (splits, n) training points that it used."""
    spec = spec_of(test, model=model)
    batch = Batch(cell := prepare(spec).cells[0], range(trials))
    trains = batch.trained(0).refits(cell.tests[0].splits).weights("labels") > 0
    sample = batch.sample
    for trial, found in enumerate(simulate_in_memory(spec, trials)["p_value"][0, 0]):
        groups = np.arange(60) if sample.groups is None else sample.groups[trial]
        yield found, sample.features[trial], sample.labels[trial], groups, trains[trial].T


def twins():
    return KNeighborsClassifier(3), NearestCentroid()


def mistakes(X, y, train):
    return [each.fit(X[train], y[train]).predict(X[~train]) != y[~train] for each in twins()]


def scores(X, y, train):
    means = [X[train & (y == label)].mean(axis=0) for label in (0, 1)]
    votes = twins()[0].fit(X[train], y[train]).predict_proba(X[~train])[:, 1]
    return votes, X[~train] @ (means[1] - means[0])


@pytest.mark.parametrize("model", [MODEL, SUBJECTS])
def test_mcnemar_agrees_with_scipy(model):
    for found, X, y, groups, (train,) in each_trial({"kind": "mcnemar"}, model=model):
        assert not set(groups[train]) & set(groups[~train])
        own, other = mistakes(X, y, train)
        more = np.bincount(groups[~train], 1.0 * own - other)
        differing = np.count_nonzero(more)
        expected = binomtest((more > 0).sum(), differing).pvalue if differing else 1
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["resampled_t", "corrected_t"])
def test_the_t_tests_agree_with_scipy(kind):
    for found, X, y, _, trains in each_trial({"kind": kind, "repeats": 8}, trials=3):
        statistic = ttest_rel(*np.mean([mistakes(X, y, each) for each in trains], axis=2).T)[0]
        widening = np.sqrt(1 + 8 * 20 / 40) if kind == "corrected_t" else 1
        assert found == pytest.approx(2 * t.sf(abs(statistic) / widening, 7))


# What mlxtend's paired_ttest_5x2cv and combined_ftest_5x2cv, and pROC's roc.test, give for these
# samples and splits.
OTHER_PACKAGES = [
    (
        {"kind": "five_by_two", "statistic": "t"},
        [0.0037332746, 0.019043935, 0.57938763, 0.63412902],
    ),
    ({"kind": "five_by_two", "statistic": "f"}, [0.015090802, 0.081839221, 0.58980013, 0.51011855]),
    ({"kind": "delong"}, [0.0090755932, 0.55930495, 0.61839632, 0.045581898]),
]


@pytest.mark.parametrize(("test", "expected"), OTHER_PACKAGES)
def test_agreement_with_mlxtend_and_proc(test, expected):
    np.testing.assert_allclose([found for found, *_ in each_trial(test, 4)], expected, rtol=1e-6)


@pytest.mark.parametrize("model", [MODEL, SUBJECTS, CENTRES])
def test_delong_agrees_with_the_sums_over_pairs(model):
    for found, X, y, groups, (train,) in each_trial({"kind": "delong"}, model=model):
        is_one, groups = y[~train], groups[~train]
        wins = [np.sign(np.subtract.outer(s[is_one], s[~is_one])) / 2 for s in scores(X, y, train)]
        gaps = wins[0] - wins[1]
        centred = (gaps - gaps.mean()) / gaps.size
        ones, zeros = (
            np.bincount(groups[members], centred.sum(axis=axis), 60)
            for members, axis in ((is_one, 1), (~is_one, 0))
        )
        a, b, c = (len(set(each)) for each in (groups[is_one], groups[~is_one], groups))
        variance = a / (a - 1) * ones @ ones + b / (b - 1) * zeros @ zeros
        variance += 2 * c / (c - 1) * ones @ zeros
        assert found == pytest.approx(2 * norm.sf(abs(gaps.mean()) / np.sqrt(variance)))


EVERY_TEST = [
    *({"kind": kind} for kind in ("mcnemar", "resampled_t", "corrected_t", "five_by_two")),
    {"kind": "five_by_two", "statistic": "f", "name": "f"},
    {"kind": "delong"},
]


def test_two_equal_rules_have_the_p_value_1():
    spec = spec_of(*EVERY_TEST, rules=[{"kind": "nearest_mean", "name": "twin"}, "nearest_mean"])
    twin, baseline = simulate_in_memory(spec, 5)["p_value"]
    assert (twin == 1).all()
    assert np.isnan(baseline).all()


def test_the_shares_that_reject():
    found = simulate_in_memory(spec_of(*EVERY_TEST[:4], rules=["lda", "nearest_mean"]), 4000)
    expected = [(0.006, 0.002), (0.506, 0.010), (0, 0.0004), (0.044, 0.004)]
    for p_values, (share, se) in zip(found["p_value"][0], expected, strict=True):
        assert_mean(p_values <= 0.05, share, se)
