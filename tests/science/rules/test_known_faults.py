"""Inputs on which other tools have gone wrong, under each rule on real features."""

import re

import numpy as np
import pytest

from simlab import InputError
from simlab.science import usual_names
from simlab.science.batch import Batch
from simlab.science.core.splits import Bootstrap
from simlab.science.estimators.bootstrap import blend_632_plus
from simlab.spec.document import parse_yaml
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.rules.samples import draw, fit, training_sets

pytestmark = pytest.mark.slow

MODEL = {"kind": "gaussian", "features": 4, "mean1": 0.7, "test_points": 50}
RULES = {
    "knn": {"kind": "knn"},
    "tree": {"kind": "tree", "features_per_split": 2},
    "dlda": {"kind": "dlda"},
    "logistic": {"kind": "logistic"},
    "lasso": {"kind": "logistic", "l1": 0.5, "standardize": True},
    "svm": {"kind": "svm"},
}
COMPOSITES = {
    "forest": {"kind": "bagging", "members": 3, "base": RULES["tree"]},
    "bagged_svm": {"kind": "bagging", "members": 3, "base": "svm"},
    "tuned": {"kind": "tuned", "candidates": ["knn", "dlda", RULES["tree"]]},
}
each_rule = pytest.mark.parametrize(
    "rule", [*RULES.values(), *COMPOSITES.values()], ids=[*RULES, *COMPOSITES]
)


def spec(rule, estimators, model=MODEL, **sample):
    return {"model": model, "sample": sample, "rules": [rule], "estimators": estimators}


@each_rule
def test_the_632_estimates_of_an_unbalanced_sample(rule):
    estimators = [{"kind": kind, "resamples": 8} for kind in ("boot0", "boot632", "boot632plus")]
    study = spec(rule, estimators, n=20, scheme="stratified", n0=16)
    zero, blend, plus = simulate_in_memory(study, 20)["estimated_error"][0]
    batch = Batch(prepare(study).cells[0], range(20))
    said = batch.trained(0).classifiers.predict(batch.sample.features)[..., 0]
    resub, share = (said != batch.sample.labels).mean(axis=1), said.mean(axis=1)
    np.testing.assert_allclose(blend, 0.368 * resub + 0.632 * zero)
    np.testing.assert_allclose(plus, blend_632_plus(resub, zero, 0.8 * share + 0.2 * (1 - share)))
    assert ((plus >= 0) & (plus <= 1)).all()


@each_rule
def test_resamples_of_four_points(rule):
    study = spec(rule, [{"kind": "boot0", "resamples": 5}], n=4)
    found = simulate_in_memory(study, 100)["estimated_error"][0, 0]
    (cell,) = prepare(study).cells
    sample = Batch(cell, range(100)).sample
    training = Bootstrap(5, stratify=False).training_sets(sample, range(5))
    said = cell.rules[0].fit(training, cell.setting).predict(sample.features)
    out = training.weights == 0
    assert not out.any(axis=1).all()
    wrong = (said != sample.labels[..., None]) & out
    np.testing.assert_allclose(found, wrong.sum(axis=(1, 2)) / out.sum(axis=(1, 2)))


@each_rule
def test_leave_one_out_with_a_class_of_one(rule):
    study = spec(rule, ["loo"], n=10, scheme="stratified", n0=1)
    assert (simulate_in_memory(study, 20)["estimated_error"] >= 0.1).all()


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_nothing_leaks_through_selection(rule):
    noise, select = MODEL | {"features": 2000, "mean1": 0}, {"kind": "ttest", "features": 5}
    study = spec(rule | {"select": select}, ["loo"], noise, n=20)
    assert_mean(simulate_in_memory(study, 300)["estimated_error"][0, 0], 0.5)


@each_rule
@pytest.mark.parametrize("case", ["wide", "constant"])
def test_no_class_is_lost_to_few_points_or_a_constant_feature(rule, case):
    X, y, new = draw(case, n=20)
    X[y, 0] += 3
    new[::2, 0] += 3
    said = fit(rule, training_sets(X, y)).predict(np.vstack([X, new])[None])[0]
    assert said.any(axis=0).all()
    assert not said.all(axis=0).any()


@each_rule
def test_a_value_does_not_depend_on_its_batch(rule):
    study = spec(rule, [{"kind": "cv", "folds": 3}, {"kind": "boot0", "resamples": 4}], n=14)
    whole, alone = simulate_in_memory(study, 9), simulate_in_memory(study, 1, first=7)
    for name in whole:
        np.testing.assert_array_equal(whole[name][..., 7], alone[name][..., 0])


@each_rule
def test_every_estimator_serves(rule):
    estimators = ["resub", "loo", "cv", "holdout", "subsampling", "lpo", "optimism", "boot632plus"]
    study = spec(rule, [*estimators, "bayes", "bolstered"], n=16, scheme="stratified")
    found = simulate_in_memory(study | {"prior": "normal_wishart"}, 2)
    assert (abs(found["estimated_error"] - 0.5) <= 0.5).all()


@pytest.mark.parametrize(
    "name", ["3nn", "1-NN", "CART", *(names.split()[0] for names in usual_names._RULES.values())]
)
def test_a_usual_name_gets_a_suggestion_that_works(name):
    with pytest.raises(InputError) as refusal:
        prepare(spec(name, [], n=20))
    suggestion, _ = parse_yaml(re.search(r"did you mean '(.*)'\?", str(refusal.value))[1], "it")
    if suggestion != "tuned":
        (rule,) = prepare(spec(suggestion, [], n=20)).cells[0].rules
        expected = {"3nn": {"kind": "knn"}, "1-NN": {"kind": "knn", "neighbors": 1}}
        assert rule.identity() == (expected | {"CART": {"kind": "tree"}}).get(name, rule.identity())
