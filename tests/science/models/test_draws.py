"""The logistic, mixture, autoregressive and users' joint models, against plain draws."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from simlab import InputError
from simlab.extending import JointModel, SimpleRule
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

pytestmark = pytest.mark.slow

AR = 2 * 0.6 ** abs(np.subtract.outer(np.arange(3), np.arange(3)))
SLOPES = np.array([1.0, -0.5, 0.0])
LOGISTIC = {
    "kind": "logistic",
    "features": 3,
    "covariance": {"ar": 0.6, "variance": 2},
    "coefficients": SLOPES.tolist(),
    "intercept": -0.7,
}
MIXTURE = {
    "kind": "mixture",
    "features": 3,
    "c": 0.4,
    "classes": [[{"mean": 0}], [{"mean": 1, "weight": 3}, {"mean": [-2, 0, 1], "covariance": 0.5}]],
}
CHAIN = {"kind": "gaussian", "features": 3, "mean1": 1, "covariance": LOGISTIC["covariance"]}


def plain_logistic(count, rng):
    X = rng.multivariate_normal(np.zeros(3), AR, count)
    return X, rng.random(count) < expit(X @ SLOPES - 0.7)


def plain_mixture(count, rng):
    X, y, is_rare = rng.normal(size=(count, 3)), rng.random(count) < 0.6, rng.random(count) < 0.25
    ones = np.where(is_rare[:, None], X * np.sqrt(0.5) + [-2, 0, 1], X + 1)
    return np.where(y[:, None], ones, X), y


def plain_chain(count, rng):
    y = rng.random(count) < 0.5
    return rng.multivariate_normal(np.zeros(3), AR, count) + y[:, None], y


each_model = pytest.mark.parametrize(
    ("model", "plain"), [(LOGISTIC, plain_logistic), (MIXTURE, plain_mixture), (CHAIN, plain_chain)]
)


def batch_of(model, trials, rules=("lda",), **sample):
    return Batch(
        prepare({"model": model, "sample": sample, "rules": rules}).cells[0], range(trials)
    )


@each_model
@pytest.mark.parametrize("scheme", ["full", "stratified"])
def test_samples_have_the_moments_of_plain_draws(model, plain, scheme):
    sample = batch_of(model, 200, n=100, scheme=scheme).sample
    ours = sample.features.reshape(-1, 3), sample.labels.ravel()
    theirs = plain(100_000, np.random.default_rng(0))
    for label in (False, True):
        found, expected = (
            np.hstack([X, X**2, X * np.roll(X, 1, axis=1)])[y == label] for X, y in (ours, theirs)
        )
        for own, other in zip(found.T, expected.T, strict=True):
            assert_mean(own, other.mean(), other.std() / np.sqrt(len(other)))
    assert_mean(ours[1], theirs[1].mean(), 0.0016)


@each_model
@pytest.mark.parametrize("kind", ["lda", "qda", "knn"])
@pytest.mark.parametrize("select", [None, {"kind": "ttest", "features": 2}])
def test_true_values_are_those_on_plain_draws(model, plain, kind, select):
    rules = [{"kind": kind, "select": select}]
    spec = {"model": model | {"test_points": 40_000}, "sample": {"n": 30}, "rules": rules}
    found = simulate_in_memory(spec | {"measures": ["auc", "brier"]}, 2)
    X, y = plain(40_000, np.random.default_rng(1))
    classifiers = batch_of(model, 2, rules, n=30).trained(0).classifiers
    for trial, p in enumerate(classifiers.probabilities(np.stack([X, X]))[:, :, 0, 1]):
        expected = [np.mean((p > 0.5) != y), roc_auc_score(y, p), brier_score_loss(y, p)]
        ours = [found["true_error"][0, trial], *found["true_measure"][0, :, trial]]
        assert ours == pytest.approx(expected, abs=4 * 0.5 * np.sqrt(2 / 40_000))


def test_the_bayes_error_of_the_logistic_model():
    X, _ = plain_logistic(200_000, np.random.default_rng(2))
    assert_mean(expit(-abs(X @ SLOPES - 0.7)), batch_of(LOGISTIC, 1, n=9).truth.optimal_error()[0])


def test_an_auc_and_a_prevalence_settle_the_log_odds():
    model = {"kind": "logistic", "features": 12, "informative": 10, "auc": 0.85, "c": 0.8}
    truth = batch_of(model, 1, n=9).truth.describe()
    assert truth["intercept"] == pytest.approx(-2.0744, abs=2e-4)
    assert truth["coefficients"] == pytest.approx([1.7603 / np.sqrt(10)] * 10 + [0, 0], abs=1e-4)


def test_an_autoregressive_covariance_is_its_matrix():
    rules = ["lda", "qda", {"kind": "lda", "select": {"kind": "ttest", "features": 2}, "name": "2"}]
    short, written = (
        simulate_in_memory({"model": model, "sample": {"n": 20}, "rules": rules}, 5)
        for model in (CHAIN, CHAIN | {"covariance": AR.tolist()})
    )
    assert short["optimal_error"] == pytest.approx(written["optimal_error"])
    batch = batch_of(CHAIN, 5, rules, n=20)
    other = batch_of(CHAIN | {"covariance": AR.tolist()}, 5, n=20).truth
    for rule in range(3):
        errors = other.confusion(batch.trained(rule).classifiers).rate()
        assert errors == pytest.approx(short["true_error"][rule], abs=1e-7)


@pytest.mark.parametrize("sample", [{"n": 30}, {"n": 30, "scheme": "stratified", "n0": 12}])
def test_a_users_model_draws_points_and_labels_together(sample):
    class Threshold(JointModel):
        def labelled_points(self, count, rng):
            X = rng.normal(size=(count, 2))
            return X, X[:, 0] > 0.5

    class AboveZero(SimpleRule):
        def train(self, X, y, rng):
            assert (y == (X[:, 0] > 0.5)).all()
            return lambda points: points[:, 0] > 0

    spec = {"model": Threshold(test_points=500), "sample": sample, "rules": [AboveZero()]}
    found = simulate_in_memory(spec | {"record": ["drawn_n0"]}, 50)
    assert_mean(found["true_error"][0], norm.cdf(0.5) - 0.5)
    assert_mean(found["drawn_n0"], sample.get("n0", 30 * norm.cdf(0.5)))


def test_scikit_learns_logistic_regression_has_the_same_truth_as_ours():
    rules = [{"kind": "logistic", "l2": 1}, LogisticRegression(tol=1e-10)]
    spec = {"model": LOGISTIC, "sample": {"n": 40}, "rules": rules}
    found = simulate_in_memory(spec | {"measures": ["calibration_slope", "log_loss"]}, 3)
    np.testing.assert_allclose(*found["true_measure"], rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"kind": "logistic", "features": 2}, "needs either `coefficients`"),
        (LOGISTIC | {"c": 0.5}, "model.c: follows from"),
        (LOGISTIC | {"coefficients": [1, 2]}, "model.coefficients"),
        (LOGISTIC | {"intercept": 90}, "leaves a class less than"),
        (MIXTURE | {"classes": [[{}]]}, "needs from 2 to 100 lists of components"),
        (MIXTURE | {"classes": [[{}], [{}, {"mean": [1]}]]}, r"classes\[1\]\[1\].mean"),
        (CHAIN | {"covariance": {"ar": 1}}, "covariance.ar"),
    ],
)
def test_a_faulty_model_is_named(model, message):
    with pytest.raises(InputError, match=message):
        batch_of(model, 1, n=9)
