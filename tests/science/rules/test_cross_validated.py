"""`lasso` and `ridge`, and the path of penalties that they follow."""

import numpy as np
import pytest
from scipy.special import expit

from simlab.errors import InputError
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Folds
from simlab.science.methods import Rule
from simlab.science.rules.penalised.paths import follow
from simlab.science.tuning import rule as tuning
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory
from tests.science import plain
from tests.science.rules.samples import CASES, answers_of_r, draw, each_set, fit, training_sets

RULES = {
    "lasso": {"kind": "lasso", "folds": 5},
    "ridge": {"kind": "ridge", "folds": 5},
    "net": {"kind": "lasso", "folds": 5, "mix": 0.3, "penalties": 30},
    "raw": {"kind": "lasso", "folds": 5, "standardize": False},
}


def deal_into(monkeypatch, fold_of):
    """Make each point's fold a function of the sample."""

    def weights(_, sample, sets):
        return (fold_of(sample)[..., None] != np.array(sets)).astype(np.uint8)

    monkeypatch.setattr(Folds, "weights", weights)


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("case", answers_of_r())
def test_agreement_with_glmnet(case, name, monkeypatch):
    known = answers_of_r()[case]
    x, y = np.array([known["x"]], float), np.array([known["y"]], bool)
    deal_into(monkeypatch, lambda _: np.array([known["fold"]]))
    sample = Sample(x, y, plain.streams(1))
    losses = Rule.parse(RULES[name]).judged(sample)[1][0]
    np.testing.assert_allclose(2 * losses, known[name]["deviance"], rtol=2e-4)
    for pick in ("min", "1se"):
        offset, *weights = known[name][pick]
        found = plain.fit(RULES[name] | {"pick": pick}, sample)
        np.testing.assert_allclose(found.scores(x).ravel(), x[0] @ weights + offset, 2e-4, 2e-4)
        np.testing.assert_array_equal(found.weights[0, 0] != 0, np.abs(weights) > 1e-20)


@pytest.mark.parametrize("name", ["lasso", "ridge"])
@pytest.mark.parametrize("case", ["plain", "wide"])
def test_a_resample_is_its_points_written_out_with_copies_in_one_fold(case, name, monkeypatch):
    X, y, new = draw(case)
    deal_into(monkeypatch, lambda sample: (sample.features[..., 0, None] > X[:, 0]).sum(-1) % 5)
    training, rule = training_sets(X, y, resamples=3), RULES[name] | {"pick": "1se"}
    found = fit(rule, training).scores(new[None])[0]
    for scores, (points, labels) in zip(found.T, each_set(training), strict=True):
        alone = plain.fit(rule, Sample(points[None], labels[None], plain.streams(1)))
        np.testing.assert_allclose(scores, alone.scores(new[None]).ravel(), atol=1e-4)


def test_folds_keep_subjects_together():
    """Noise, with each subject measured twice. A parted subject would reward a weak penalty."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(10, 20, 30)).repeat(2, axis=1), np.tile(np.arange(40) < 20, (10, 1))
    parted = Sample(x, y, plain.streams(10))
    together = parted.but(groups=np.tile(np.arange(40) // 2, (10, 1)))
    least = [Rule.parse("ridge").judged(each)[1].min(axis=1) for each in (parted, together)]
    assert least[0].mean() < 0.4 < least[1].min()


@pytest.mark.parametrize("mix", [1, 0.5, 0.01, 0])
@pytest.mark.parametrize("case", [*CASES, "crowded"])
def test_every_fit_on_a_path_is_a_minimum(case, mix):
    """Screening misses no feature, also where too many are active for a Cholesky factor."""
    X, y, _ = draw("plain" if case == "crowded" else case)
    if case == "crowded":
        X = np.c_[X, np.random.default_rng(0).normal(size=(30, 500))]
    training, strengths = training_sets(X, y, resamples=1), np.geomspace(20, 0.05, 25)
    penalties = strengths[:, None] * [mix, 1 - mix]
    paths = follow(training, penalties, True, np.full(training.shape, 25))
    for fits, (points, labels) in zip(paths.fits[0], each_set(training), strict=True):
        units = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1)
        for (*w, b), (l1, l2) in zip(fits, penalties, strict=True):
            misses = labels - expit((points - X.mean(axis=0)) @ w + b)
            slopes = misses @ (points - points.mean(axis=0)) / units - l2 * units * w
            excess = np.where(w, abs(slopes - l1 * np.sign(w)), abs(slopes) - l1)
            assert max(excess.max(), abs(misses.sum())) < 1e-5


@pytest.mark.parametrize("rule", ["lasso", "ridge"])
@pytest.mark.parametrize(
    ("x", "y", "risk"),
    [([1, 2], [0, 1], 0.5), ([1, 2, 3], [0, 0, 0], 0), ([7] * 4, [1, 0, 0, 0], 0.25)],
)
def test_too_little_to_learn_from_gives_the_share_of_class_1(rule, x, y, risk):
    sample = Sample(np.array([x], float)[..., None], np.array([y], bool), plain.streams(1))
    assert plain.fit(rule, sample).probabilities(sample.features)[..., 1] == pytest.approx(risk)


@pytest.mark.parametrize("rule", ["lasso", "ridge"])
@pytest.mark.parametrize("features", [2, 9])
def test_a_lone_subject_cannot_judge_a_penalty_and_gives_its_share_of_class_1(rule, features):
    x, y = np.random.default_rng(0).normal(size=(1, 4, features)), np.array([[1, 0, 0, 0]], bool)
    sample = Sample(x, y, plain.streams(1)).but(groups=np.zeros((1, 4), int))
    assert plain.fit(rule, sample).probabilities(x)[..., 1] == pytest.approx(0.25)


def test_a_set_of_one_point_predicts_its_class():
    spec = {"model": {"kind": "gaussian", "features": 2, "mean1": 1}, "rules": ["lasso", "ridge"]}
    spec |= {"sample": {"n": 2, "scheme": "stratified"}, "estimators": ["loo"]}
    assert (simulate_in_memory(spec, 3)["estimated_error"] == 1).all()


@pytest.mark.parametrize("more", [{}, {"select": {"kind": "ttest", "features": 5}}], ids=str)
def test_tuned_has_the_same_numbers_on_a_path(more, monkeypatch):
    grid = {"l1": [0.1, 3, 0, 1, 0.3], "l2": [0.5, 0.1]}
    base = {"kind": "logistic", "standardize": True} | more
    rule = {"kind": "tuned", "base": base, "grid": grid, "measure": "log_loss"}
    study = plain.spec([rule], ["inner", {"kind": "boot0", "resamples": 2}], features=25)
    shared = simulate_in_memory(study | {"record": ["chosen"]}, 4)
    monkeypatch.setattr(tuning, "on_one_path", lambda rules: rules)
    for name, values in simulate_in_memory(study | {"record": ["chosen"]}, 4).items():
        np.testing.assert_allclose(shared[name], values, atol=1e-7)


def test_more_classes_are_refused():
    model = {"kind": "gaussian", "features": 2, "classes": [{"mean": each} for each in range(3)]}
    with pytest.raises(InputError, match="`lasso` is for two classes"):
        prepare({"model": model, "sample": {"n": 30}, "rules": ["lasso"]})


def test_features_that_are_equal_share_their_weight():
    X, y, _ = draw("plain")
    weights = fit({"kind": "logistic", "l1": 1}, training_sets(np.c_[X, X], y)).weights
    alone = fit({"kind": "logistic", "l1": 1}, training_sets(X, y)).weights
    np.testing.assert_allclose(weights, np.tile(alone / 2, 2), atol=1e-3)


def test_a_fixed_lasso_with_many_minima_owes_nothing_to_the_points_left_out():
    """It starts from the whole sample's fit, and sparse features leave many fits equally good."""
    X, y, new = (each > 1 if each.ndim > 1 else each for each in draw("wide", n=16))
    rule, training = {"kind": "logistic", "l1": 0.5}, training_sets(1.0 * X, y)
    found = fit(rule, training).scores(1.0 * new[None])[0]
    for scores, (points, labels) in zip(found.T, each_set(training), strict=True):
        alone = plain.fit(rule, Sample(points[None], labels[None], plain.streams(1)))
        np.testing.assert_allclose(scores, alone.scores(1.0 * new[None]).ravel(), atol=1e-3)
