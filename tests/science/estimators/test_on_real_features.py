"""Every estimator with every rule, and ensembles on continuous features."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chi, norm

from simlab.science.classifiers.votes import Committee
from simlab.science.core.splits import LeaveOneOut
from simlab.science.estimators.base import Estimator
from tests.helpers import simulate_in_memory
from tests.science.plain import fit, lda, random_sample, spec, trained

SELECT = {"kind": "ttest", "features": 2}
RULES = [
    "lda",
    "qda",
    "nearest_mean",
    "majority",
    {"kind": "lda", "name": "known", "covariance": {"block": 2, "rho": 0.5}, "select": SELECT},
    {"kind": "qda", "name": "selecting", "select": SELECT},
    {"kind": "jackknife", "base": "lda"},
    {"kind": "bagging", "base": {"kind": "qda", "select": SELECT}, "members": 3},
    {"kind": "bagging", "name": "votes", "base": "majority", "members": 3},
]
ESTIMATORS = [
    *("resub", "loo", "holdout", "boot0", "boot632", "boot632plus"),
    {"kind": "cv", "folds": 4, "repeats": 2},
    {"kind": "plug_in", "test_points": 100},
    {"kind": "bolstered", "draws": 5},
]


def estimate(estimator, rule, sample):
    return Estimator.parse(estimator).estimate(trained(rule, sample))


@pytest.mark.parametrize(("n", "features"), [(4, 3), (8, 12), (16, 3)])
def test_every_pair_gives_errors_that_do_not_depend_on_the_batch(n, features):
    model = {"features": features, "c": 0.3, "covariance1": 1.2, "test_points": 200}
    study = spec(RULES, ESTIMATORS, n=n, scheme="full", **model)
    together, alone = simulate_in_memory(study, 21), simulate_in_memory(study, 1, first=17)
    for variable, values in together.items():
        assert ((values >= 0) & (values <= 1)).all(), variable
        np.testing.assert_array_equal(values[..., 17:18], alone[variable])
    assert (together["true_error"] >= together["optimal_error"] - 0.1).all()


@pytest.mark.parametrize("rule", ["lda", "qda", "nearest_mean"])
def test_leave_one_out_with_class_sizes_1_and_9(rule):
    sample = random_sample(1, 9, 2, trials=5)
    mistakes = trained(rule, sample).refits(LeaveOneOut()).mistakes
    assert mistakes.tested.T.tolist() == [[1, 9]] * 5
    assert (mistakes.wrong[0] == 1).all()


def test_the_jackknife_is_the_vote_of_the_leave_one_out_rules():
    sample, tests = random_sample(5, 7, 3), random_sample(300, 300, 3).features
    x, y = sample.features[0], sample.labels[0]
    members = [lda(np.delete(x, i, axis=0), np.delete(y, i)) for i in range(12)]
    votes = sum(tests[0] @ weights + offset > 0 for weights, offset in members)
    assert (votes == 6).any()
    predicted = fit({"kind": "jackknife", "base": "lda"}, sample).predict(tests)
    np.testing.assert_array_equal(predicted[0, :, 0], votes > 6)


def test_bagging_is_the_vote_of_its_members():
    sample, tests = random_sample(9, 9, 2), random_sample(100, 100, 2).features
    bagged = trained({"kind": "bagging", "base": "lda", "members": 5}, sample)
    votes = sum(
        bagged.rule.base.fit(training, bagged.setting).predict(tests)
        for training, _ in bagged.rule.perturb(sample.whole())
    )
    assert ((votes > 0) & (votes < 5)).any()
    np.testing.assert_array_equal(bagged.classifiers.predict(tests), votes > 2)


def test_majority_has_the_error_of_a_constant():
    results = simulate_in_memory(spec(["majority"], ["resub", "plug_in", "bolstered"], c=0.3), 2)
    np.testing.assert_allclose(results["true_error"], 0.3)
    np.testing.assert_allclose(results["estimated_error"], 0.3)


@pytest.mark.parametrize("c", [None, 0.9])
def test_plug_in_and_bolstered_in_closed_form(c):
    sample = random_sample(8, 12, 3)
    x, y = sample.features[0], sample.labels[0]
    weights, offset = lda(x, y)
    plug_in = bolstered = 0
    for own, sign, share in ((x[~y], 1, c or 0.4), (x[y], -1, 1 - (c or 0.4))):
        scores = sign * (own @ weights + offset)
        plug_in += share * norm.cdf(scores.mean() / scores.std())
        width = np.sort(cdist(own, own))[:, 1].mean() / chi(3).median()
        bolstered += share * norm.cdf(scores / (width * np.linalg.norm(weights))).mean()
    assert estimate({"kind": "plug_in", "c": c}, "lda", sample) == pytest.approx(plug_in)
    assert estimate({"kind": "bolstered", "c": c}, "lda", sample) == pytest.approx(bolstered)


@pytest.mark.parametrize("select", [None, SELECT], ids=["all", "two"])
@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_drawn_estimates_agree_with_computed_ones(kind, select):
    sample = random_sample(12, 12, 3, trials=2)
    fitted = trained({"kind": kind, "select": select}, sample)
    opaque = trained("lda", sample)
    vars(opaque)["classifiers"] = Committee(((fitted.classifiers, np.ones((2, 1), int)),), 2)
    estimators = [{"kind": "plug_in", "test_points": 120_000}]
    estimators += [{"kind": "bolstered", "draws": 5000}] * (kind == "lda" and not select)
    for estimator in map(Estimator.parse, estimators):
        drawn, computed = estimator.estimate(opaque), estimator.estimate(fitted)
        assert (drawn != computed).all()
        np.testing.assert_allclose(drawn, computed, atol=4 * np.sqrt(0.25 / 120_000))
