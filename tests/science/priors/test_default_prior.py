"""The non-informative prior, improper posteriors, and what a spec is told."""

import warnings

import numpy as np
import pytest
from scipy import stats

from simlab.errors import InputError
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.priors.base import belief_in
from simlab.spec.study import prepare
from tests.helpers import shared_data, simulate_in_memory
from tests.science.priors.cases import (
    STRUCTURES,
    Opaque,
    fit,
    random_classes,
    sample_of,
    setting_of,
)

pytestmark = pytest.mark.slow

LINEAR = {"kind": "obc", "linear": True, "name": "linear"}
SELECT = {"kind": "ttest", "features": 2}
WEIGHTS = np.array([1.0, -0.5, 2.0])
LINE = LinearClassifiers(WEIGHTS[None, None], np.array([[-0.6]]))


def flat(covariance="general", shared=False):
    return {"kind": "normal_wishart", "covariance": covariance, "shared": shared}


def study(features=3, n=12, **more):
    model = {"kind": "gaussian", "features": features, "bayes_error": 0.2, "test_points": 200}
    return {
        "name": "flat",
        "trials": 1,
        "model": model,
        "sample": {"n": n},
        "rules": ["obc"],
    } | more


@pytest.mark.parametrize(
    ("covariance", "shared"), [each for each in STRUCTURES if each[0] != "known"]
)
def test_the_default_gives_the_classical_prediction_laws(covariance, shared):
    classes = random_classes(9, 6, 3)
    belief = belief_in(setting_of(flat(covariance, shared), 3, 15))
    for label, found in enumerate(belief.confusion(sample_of(*classes), LINE).errors):
        own, group = classes[label], classes if shared else [classes[label]]
        scatter = sum((len(x) - 1) * np.cov(x.T) for x in group)
        contrasts = sum(len(x) - 1 for x in group)
        if covariance == "general":
            dof, squares = contrasts - 3 + 1, WEIGHTS @ scatter @ WEIGHTS
        else:
            dof, squares = 3 * contrasts, np.trace(scatter) * WEIGHTS @ WEIGHTS
        law = stats.t(dof, own.mean(0) @ WEIGHTS, np.sqrt(squares / dof * (1 + 1 / len(own))))
        assert found == pytest.approx(law.cdf(0.6) if label else law.sf(0.6), abs=1e-9)


def test_a_class_with_too_few_points_borrows_what_it_lacks():
    classes = random_classes(2, 8, 3)
    belief = belief_in(setting_of(flat(), 3, 10))
    # Two points span one direction of three.
    scale = np.cov(classes[0].T) + 2 * np.diag(np.vstack(classes).var(axis=0, ddof=1))
    law = stats.t(1, classes[0].mean(0) @ WEIGHTS, np.sqrt(WEIGHTS @ scale @ WEIGHTS * 1.5))
    assert belief.confusion(sample_of(*classes), LINE).errors[0] == pytest.approx(law.sf(0.6))


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_the_error_on_an_unseen_class_is_a_coin_toss(covariance, shared):
    sample = sample_of(*random_classes(6, 0, 3))
    belief = belief_in(setting_of(flat(covariance, shared), 3, 6))
    for classifiers, tolerance in ((LINE, 1e-9), (Opaque(LINE), 0.03)):
        assert belief.confusion(sample, classifiers).errors[1] == pytest.approx(0.5, abs=tolerance)
        variance = belief.risk_covariance(sample, classifiers, 1 - np.eye(2))[1, 1]
        assert variance == pytest.approx(0.25, abs=tolerance)


@pytest.mark.parametrize("rule", ["obc", LINEAR, "plug_in", "scobc"])
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("n0", "n1", "c", "label"),
    [(5, 0, 0.3, 0), (0, 5, 0.7, 1), (0, 0, 0.5, 0), (0, 0, 0.3, 1), (4, 4, 1, 0), (4, 0, 0, 1)],
)
def test_one_possible_class_gives_the_constant_classifier(rule, shared, n0, n1, c, label):
    sample = sample_of(*random_classes(n0, n1, 3))
    setting = setting_of(flat(shared=shared) | {"c": c}, 3, n0 + n1)
    classifiers = fit(rule, sample, setting)
    points = 100 * np.random.default_rng(0).standard_cauchy((1, 500, 3))
    assert (classifiers.predict(points) == label).all()
    assert belief_in(setting).expected_error(sample, classifiers) == (c if label else 1 - c)


@pytest.mark.parametrize("rule", ["obc", LINEAR, "plug_in"])
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("size", [3, 12])
def test_the_default_does_not_depend_on_units(rule, shared, size):
    classes, points = random_classes(size, size, 5), random_classes(300, 0, 5, seed=1)[0]
    units, origin = np.array([1e-6, 1, 1e5, 3, 0.1]), np.array([0, 100, -1e6, 0, 2])
    setting = setting_of(flat(shared=shared), 5, 2 * size)
    plain = fit(rule, sample_of(*classes), setting).predict(points[None])
    changed = fit(rule, sample_of(*(x * units + origin for x in classes)), setting)
    assert (changed.predict(points[None] * units + origin) == plain).all()


@pytest.mark.parametrize("rule", ["obc", LINEAR, "plug_in", "scobc"])
@pytest.mark.parametrize("shared", [False, True])
def test_constant_and_repeated_features_lose_no_class(rule, shared):
    x0, x1 = random_classes(20, 20, 1)
    sample = sample_of(*(np.hstack([x, 2 * x, 1000.1 + 0 * x]) for x in (x0, x1 + 3)))
    setting = setting_of(flat(shared=shared), 3, 40)
    classifiers = fit(rule, sample, setting)
    assert classifiers.training_mistakes(sample).rate() <= 0.1
    assert belief_in(setting).expected_error(sample, classifiers) < 0.15


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
@pytest.mark.parametrize(("features", "n"), [(1, 2), (3, 4), (3, 12), (30, 8)])
def test_every_number_is_a_probability(covariance, shared, features, n):
    prior = flat(covariance, shared) | {"test_points": 200}
    rules, record = ["obc", LINEAR, "plug_in", "lda"], ["conditional_rms"]
    estimators = ["loo", {"kind": "boot0", "resamples": 40}, "bayes"]
    spec = study(features, n, prior=prior, rules=rules, estimators=estimators, record=record)
    for variable, values in simulate_in_memory(spec, 12).items():
        assert ((values >= 0) & (values <= 1)).all(), variable


def test_all_estimators_include_bayes_without_a_prior():
    spec = study(estimators="all", rules=["obc", "lda"])
    assert "bayes" in prepare(spec).estimators
    assert np.isfinite(simulate_in_memory(spec, 10)["estimated_error"]).all()


def test_selection_under_a_flat_prior_warns_with_reason():
    model = {"kind": "gaussian", "features": 500, "mean1": 0}
    rules = [{"kind": "lda", "select": SELECT | {"features": 10}}]
    spec = study(n=50, model=model, rules=rules, estimators=["bayes"])
    with pytest.warns(UserWarning, match="`bayes` will be optimistic for `lda`"):
        assert simulate_in_memory(spec, 50)["estimated_error"].mean() < 0.25
    informed = flat("known") | {"nu": 1000}
    assert simulate_in_memory(spec | {"prior": informed}, 50)["estimated_error"].mean() > 0.45


def test_selection_inside_an_ensemble_warns_too():
    bagged = {"kind": "bagging", "base": {"kind": "lda", "select": SELECT}}
    with pytest.warns(UserWarning, match="feature selection"):
        prepare(study(rules=[bagged], estimators=["bayes"]))
    with warnings.catch_warnings(action="error"):
        prepare(study(rules=[bagged], estimators=["loo"]))
        prepare(study(features=2, rules=[bagged], estimators=["bayes"]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs `features`"),
        ({"features": 2}, "needs `nu` above 0, `kappa` above 1, `scale` above 0"),
        ({"features": 2, "covariance": "known", "nu0": 1}, "needs `nu` above 0$"),
        ({"mean": [0, 0, 0], "nu": 1, "kappa": 5, "kappa1": 2, "scale": 1}, "`kappa1` above 2$"),
        (flat("scaled_identity") | {"features": 2, "nu": 1, "scale": 1}, "`kappa` above -2$"),
    ],
)
def test_a_model_says_what_it_needs(given, message):
    with pytest.raises(InputError, match=message):
        prepare(study(model={"kind": "normal_wishart"} | given))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"features": 2}, "features.*is 2, but the model has 3"),
        ({"mean1": [1, 2]}, "mean1.*2 values for 3 features"),
        ({"scale": [[1, 0], [0, 1]]}, "scale.*3 rows of 3"),
        ({"scale0": [[1, 2, 0], [2, 1, 0], [0, 0, 1]]}, "scale0.*positive definite"),
        ({"scale": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, "scale.*symmetric"),
        ({"scale": -1}, "scale.*must be"),
        ({"shared": True, "kappa0": 5}, "kappa0.*give one `kappa`"),
        ({"covariance": "known", "kappa": 5}, "kappa.*no meaning"),
        ({"covariance": "known", "scale": 0}, "scale.*above 0"),
    ],
)
def test_a_faulty_prior_is_named(given, message):
    with pytest.raises(InputError, match=message):
        prepare(study(prior={"kind": "normal_wishart"} | given))


def test_what_does_not_apply_is_refused():
    bins = {"kind": "dirichlet", "bins": 4}
    with pytest.raises(InputError, match="not on bins"):
        prepare(study(model=bins, prior=flat()))
    with pytest.raises(InputError, match=r"linear.*needs continuous features"):
        prepare(study(model=bins, rules=[LINEAR]))
    with pytest.raises(InputError, match="up to 20 features, not 21"):
        prepare(study(features=21, rules=["scobc"]))


def test_a_rule_that_ignores_the_features_is_uncertain_only_through_c():
    spec = study(rules=["majority"], estimators=["bayes"], record=["conditional_rms", "drawn_n0"])
    results = simulate_in_memory(spec, 20)
    fewer = np.minimum(results["drawn_n0"], 12 - results["drawn_n0"])
    law = stats.beta(fewer + 1, 12 - fewer + 1)
    assert results["estimated_error"][0, 0] == pytest.approx(law.mean())
    assert results["conditional_rms"][0] == pytest.approx(law.std())


def test_a_data_set_needs_no_prior():
    model = {"kind": "dataset", "path": str(shared_data("alon.csv.gz")), "top_variance": 300}
    rules = ["lda", {"kind": "obc", "select": SELECT}]
    spec = study(n=20, model=model, rules=rules, estimators=["bayes"], record=["conditional_rms"])
    with pytest.warns(UserWarning, match="feature selection"):
        results = simulate_in_memory(spec, 10)
    for variable, values in results.items():
        assert ((values > 0) & (values < 1)).all(), variable
