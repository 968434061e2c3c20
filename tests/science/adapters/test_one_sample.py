import random

import numpy as np
import pytest

import simlab
from simlab.errors import InputError
from simlab.extending import (
    Classifiers,
    Estimator,
    LinearClassifiers,
    Rule,
    SimpleEstimator,
    SimpleModel,
    SimpleRule,
)
from simlab.science.simulation import simulate
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

GAUSSIAN = {"kind": "gaussian", "features": 2, "mean0": 0, "mean1": 1}
ZIPF = {"kind": "zipf", "bins": 4, "alpha": 1}
CANCER = {"kind": "dataset", "path": "sklearn:breast_cancer"}


def spec(rules, estimators=("loo",), model=GAUSSIAN, **sample):
    return {"model": model, "sample": sample or {"n": 8}, "rules": rules, "estimators": estimators}


def rule_of(function):
    class Mine(SimpleRule):
        def train(self, X, y, rng):
            return function(X, y, rng)

    return Mine()


def estimator_of(function):
    class Mine(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng):
            return function(X, y, predict, refit)

    return Mine()


def run_with_failures(study, trials):
    study = prepare(study)
    out = {column: np.empty(trials) for column in study.columns}
    failures = simulate(study.cells[0], range(trials), out)
    return np.array(list(out.values())), failures


def nearest_mean(X, y, rng):
    means = np.array([X[y == label].mean(axis=0) for label in (0, 1)])
    return lambda new: ((new[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)


def plain_loo(X, y, predict, refit):
    others = ~np.eye(len(y), dtype=bool)
    return np.mean([refit(X[kept], y[kept])(X[~kept]) != y[~kept] for kept in others])


def test_a_users_rule_matches_the_built_in_one_alone_and_in_bagging():
    mine = rule_of(nearest_mean)
    bagged = [
        {"kind": "bagging", "members": 3, "base": base, "name": f"bagged {index}"}
        for index, base in enumerate(["nearest_mean", mine])
    ]
    study = spec(["nearest_mean", mine, *bagged], ["loo"], CANCER)
    for values in simulate_in_memory(study, 12).values():
        np.testing.assert_allclose(values[0::2], values[1::2])


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (ZIPF, "histogram"),
        (ZIPF, "obc"),
        (GAUSSIAN, "lda"),
        (GAUSSIAN, {"kind": "nearest_mean", "select": {"kind": "ttest", "features": 1}}),
    ],
)
def test_a_users_estimator_refits_the_rule(model, rule):
    study = spec([rule], ["loo", estimator_of(plain_loo)], model)
    built_in, mine = simulate_in_memory(study, 15)["estimated_error"][0]
    np.testing.assert_allclose(mine, built_in)


def test_a_users_estimator_sees_the_classifier_that_is_stored():
    resub = estimator_of(lambda X, y, predict, refit: np.mean(predict(X) != y))
    study = spec([{"kind": "bagging", "members": 1}], ["resub", resub], ZIPF)
    built_in, mine = simulate_in_memory(study, 15)["estimated_error"][0]
    np.testing.assert_allclose(mine, built_in)


def test_a_users_model_matches_the_built_in_one():
    class Shifted(SimpleModel):
        def points(self, label, count, rng):
            return rng.normal(label, size=(count, 2))

    def errors(model, trials):
        return simulate_in_memory(spec(["lda"], [], model, n=10), trials)["true_error"][0]

    mine, exact = (
        errors(Shifted(c=0.3, test_points=1000), 1000),
        errors(GAUSSIAN | {"c": 0.3}, 9000),
    )
    assert_mean(mine, exact.mean(), exact.std() / np.sqrt(len(exact)))
    assert np.array_equal(errors(Shifted(c=0.3, test_points=1000), 1), mine[:1])


def test_a_coin_tossing_classifier_does_not_depend_on_the_other_estimators():
    coin = rule_of(lambda X, y, rng: lambda new: rng.random(len(new)) < 0.5)
    alone = simulate_in_memory(spec([coin], ["resub"], CANCER), 6)["estimated_error"]
    after = simulate_in_memory(spec([coin], ["plug_in", "resub"], CANCER), 6)["estimated_error"]
    assert np.array_equal(alone[0, 0], after[0, 1])


def test_code_that_changes_its_input_harms_no_other_rule():
    def vandal(X, y, rng):
        X[:] = 0
        return lambda new: np.multiply(new, 0, out=new)[:, 0]

    alone = simulate_in_memory(spec(["lda"], model=CANCER), 40)
    beside = simulate_in_memory(spec([rule_of(vandal), "lda"], model=CANCER), 40)
    assert all(np.array_equal(alone[name][0], beside[name][1]) for name in alone)


def test_a_failure_costs_only_its_own_trial_and_rule():
    def fussy(X, y, rng):
        return nearest_mean(X, y, rng) if y.sum() != 4 else 1 / 0

    study = spec(["lda", rule_of(fussy)], []) | {"record": ["drawn_n0"]}
    (lda, mine, *_, n0), failures = run_with_failures(study, 40)
    assert not np.isnan(lda).any()
    assert np.array_equal(np.isnan(mine), n0 == 4)
    assert [each.trial for each in failures] == np.flatnonzero(n0 == 4).tolist() != []
    assert "ZeroDivisionError" in failures[0].traceback


@pytest.mark.parametrize("model", [GAUSSIAN, ZIPF])
@pytest.mark.parametrize("bagged", [False, True])
@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (None, "must return a function or an object with `predict`, not NoneType"),
        (lambda X: 1, "one label for each of"),
        (lambda X: np.zeros((len(X), 2)), "one label for each of"),
        (lambda X: -np.ones(len(X)), "must be 0 or 1, not -1"),
        (lambda X: np.full(len(X), np.nan), "must be 0 or 1, not nan"),
        (lambda X: ["good"] * len(X), "must be 0 or 1, not 'good'"),
    ],
)
def test_wrong_predictions_fail_with_the_cause(classifier, message, bagged, model):
    mine = rule_of(lambda X, y, rng: classifier)
    rule = {"kind": "bagging", "members": 3, "base": mine} if bagged else mine
    values, failures = run_with_failures(spec([rule], [], model, n=12, scheme="stratified"), 2)
    assert np.isnan(values[0]).all()
    assert message in failures[0].traceback


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda *_: None, "must return one number, not None"),
        (lambda X, y, *_: [y], "must return one number"),
        (lambda *_: np.nan, "must be finite, not nan"),
        (lambda X, y, predict, refit: refit(X, y[1:]), "one label for each of 8 points"),
        (lambda X, y, predict, refit: predict(X + 9), "bin numbers from 0 to 3"),
    ],
)
def test_wrong_estimates_fail_with_the_cause(function, message):
    _, failures = run_with_failures(spec(["histogram"], [estimator_of(function)], ZIPF), 3)
    assert len(failures) == 3
    assert message in failures[0].traceback


def test_batched_code_with_wrong_shapes_fails_with_the_cause():
    class Flat(Classifiers):
        def predict(self, features):
            return features[..., 0] > 0

    class NoSets(Rule):
        def fit(self, training, setting):
            return Flat()

    class Narrow(Rule):
        def fit(self, training, setting):
            return LinearClassifiers(np.ones((*training.shape, 1)), np.zeros(training.shape))

    class OneForAll(Estimator):
        def estimate(self, trained):
            return 0.5

    for study, message in [
        (spec([{"kind": "bagging", "base": NoSets}]), "predictions must be an array of shape"),
        (spec([Narrow]), "weights must be an array of shape (1, 1, 2)"),
        (spec(["lda"], [OneForAll]), "must have the shape (1,), not ()"),
    ]:
        assert message in run_with_failures(study, 3)[1][0].traceback


def test_faults_that_show_before_any_trial():
    class Unfinished(SimpleRule):
        pass

    class Line(SimpleModel):
        def points(self, label, count, rng):
            return rng.random(count)

    with pytest.raises(InputError, match="Unfinished must define `train`"):
        prepare(spec(["unfinished"]))
    with pytest.raises(InputError, match=r"must return \(count, features\)"):
        prepare(spec(["lda"], model="line"))


@pytest.mark.parametrize(
    ("value", "message"),
    [(lambda: 25.0, "percentage"), (lambda: random.random(), "global generator")],
)
def test_likely_slips_in_an_estimator_warn(tmp_path, value, message):
    class Slip(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng):
            return value()

    spec = {"model": {"kind": "dirichlet", "bins": 2}, "sample": {"n": 4}, "rules": ["histogram"]}
    with pytest.warns(UserWarning, match=message):
        simlab.run(spec | {"estimators": [Slip()]}, tmp_path / "s", trials=2, workers=1)
