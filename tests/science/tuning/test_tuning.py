"""Tuning and selection: what may leak does, and nothing else."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import beta
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from simlab import InputError
from simlab.extending import Classifiers, Rule, SimpleEstimator, SimpleRule
from simlab.science.batch import Batch
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import Bootstrap
from simlab.science.numerics.streams import Streams
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.rules.samples import draw, each_set, fit, training_sets

pytestmark = pytest.mark.slow

NOISE = {"kind": "gaussian", "features": 5, "mean1": 0, "test_points": 100}
SIGNAL = {"kind": "gaussian", "features": 5, "mean1": 0.6, "test_points": 200}
NEIGHBOURS = {"kind": "tuned", "base": "knn", "grid": {"neighbors": [1, 3, 5, 7]}}


def test_nested_cross_validation_is_that_of_scikit_learn():
    rule = NEIGHBOURS | {"grid": {"neighbors": [1, 3]}, "by": "loo"}
    spec = {"model": SIGNAL, "sample": {"n": 9}, "rules": [rule], "estimators": ["loo", "inner"]}
    found = simulate_in_memory(spec | {"record": ["chosen"]}, 3)
    sample = Batch(prepare(spec).cells[0], range(3)).sample
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=LeaveOneOut())
    for trial, (X, y) in enumerate(zip(sample.features, sample.labels, strict=True)):
        nested = cross_val_score(search, X, y, cv=LeaveOneOut()).mean()
        expected = [1 - nested, 1 - search.fit(X, y).best_score_]
        assert found["estimated_error"][0, :, trial] == pytest.approx(expected)
        assert found["chosen"][0, trial] == search.best_index_


def test_on_noise_only_the_winners_own_estimate_is_optimistic():
    estimators = ["cv", {"kind": "boot0", "resamples": 5}, "bbc", "inner"]
    spec = {"model": NOISE, "sample": {"n": 24}, "rules": [NEIGHBOURS], "estimators": estimators}
    nested, zero, corrected, inner = simulate_in_memory(spec, 1000)["estimated_error"][0]
    for estimates in (nested, zero):
        assert_mean(estimates, 0.5)
    assert 0.5 - inner.mean() > 20 * inner.std() / np.sqrt(1000)
    assert abs(corrected.mean() - 0.5) < (0.5 - inner.mean()) / 2


def test_a_resamples_copies_stay_on_one_side_and_all_train():
    seen = []

    class Watched(SimpleRule):
        def train(self, X, y, rng):
            seen.append(X[:, 0])
            return lambda points: points[:, 0] > 0

    training = training_sets(*draw("plain", n=20)[:2], resamples=1)
    fit({"kind": "tuned", "candidates": [Watched()], "by": {"kind": "cv", "folds": 4}}, training)
    *_, (resample, _) = each_set(training)
    copies = dict(zip(*np.unique(resample[:, 0], return_counts=True), strict=True))
    inner = [own for own in seen if len(set(own)) < min(len(own), len(copies))]
    assert len(inner) == 4
    for own in inner:
        assert all(np.sum(own == point) == copies[point] for point in own)
    assert sum(map(len, inner)) == 3 * len(resample)


@pytest.mark.parametrize("model", [SIGNAL, {"kind": "zipf", "bins": 8, "bayes_error": 0.2}])
def test_the_winner_is_the_best_candidate_with_that_candidates_true_values(model):
    candidates = ["histogram", "majority"] if "bins" in model else ["lda", "knn", "qda", "dlda"]
    rules = [*candidates, {"kind": "tuned", "candidates": candidates}]
    spec = {"model": model, "sample": {"n": 20}, "rules": rules, "estimators": ["cv"]}
    with pytest.warns(UserWarning, match="`inner` has no meaning for"):
        found = simulate_in_memory(
            spec | {"estimators": ["cv", "inner"], "measures": ["auc"], "record": ["chosen"]}, 60
        )
    judged, chosen = found["estimated_error"][:-1, 0], found["chosen"][-1].astype(int)
    assert len(set(chosen)) > 1
    assert np.isnan(found["chosen"][:-1]).all()
    np.testing.assert_array_equal(chosen, judged.argmin(axis=0))
    np.testing.assert_allclose(found["estimated_error"][-1, 1], judged.min(axis=0))
    for values in (found["true_error"], found["true_measure"][:, 0]):
        np.testing.assert_allclose(values[-1], values[chosen, np.arange(60)])


def test_a_measure_can_pick_the_winner():
    candidates = ["lda", "dlda"]
    rules = [*candidates, {"kind": "tuned", "candidates": candidates, "measure": "auc"}]
    spec = {"model": SIGNAL, "sample": {"n": 20, "scheme": "stratified"}, "rules": rules}
    more = {"estimators": ["cv"], "measures": ["auc"], "record": ["chosen"]}
    found = simulate_in_memory(spec | more, 50)
    best = found["estimated_measure"][:2, 0, 0].round(12).argmax(axis=0)
    np.testing.assert_array_equal(found["chosen"][2], best)


def test_the_bootstrap_correction_is_that_of_a_plain_loop():
    rule = NEIGHBOURS | {"by": "loo"}
    estimators = [{"kind": "bbc", "resamples": 20}]
    spec = {"model": SIGNAL, "sample": {"n": 16}, "rules": [rule], "estimators": estimators}
    found = simulate_in_memory(spec, 2)["estimated_error"][0, 0]
    sample = Batch(prepare(spec).cells[0], range(2)).sample
    drawn = Bootstrap(20, stratify=False).weights(sample, range(20))
    for X, y, resamples, value in zip(sample.features, sample.labels, drawn, found, strict=True):
        twins = map(KNeighborsClassifier, NEIGHBOURS["grid"]["neighbors"])
        losses = 1 - np.array([cross_val_score(each, X, y, cv=LeaveOneOut()) for each in twins])
        scores = [losses[(losses @ rows).argmin(), rows == 0].mean() for rows in resamples.T]
        assert value == pytest.approx(np.mean(scores))


@dataclass(frozen=True)
class Guesses(Classifiers):
    """Right with a given chance, independently at each point. The sign of x is the class."""

    accuracy: np.ndarray
    salt: int
    sets: int

    def predict(self, features):
        x = features[..., 0]
        is_right = (abs(x) * 1e4 * np.sqrt(2.5 + self.salt)) % 1 < self.accuracy[:, None]
        return np.repeat(((x > 0) == is_right)[..., None], self.sets, axis=2)


@pytest.mark.parametrize(
    ("n", "count", "optimism"), [(20, 50, 0.1365), (20, 2000, 0.1712), (100, 50, 0.0343)]
)
def test_the_best_of_many(n, count, optimism):
    class Guess(Rule):
        number: int

        def fit(self, training, setting):
            level = training.sample.streams.child(f"accuracy {self.number}").uniform()
            return Guesses(beta.ppf(level, 9, 6), self.number, training.shape[1])

    model = {"kind": "gaussian", "features": 1, "mean0": -20, "mean1": 20, "test_points": 200}
    grid = {"number": list(range(count))}
    rule = {"kind": "tuned", "base": "guess", "grid": grid, "by": {"kind": "cv", "folds": 2}}
    spec = {"model": model, "sample": {"n": n}, "rules": [rule], "estimators": ["inner", "bbc"]}
    if (n, count) != (20, 50):
        spec["estimators"].pop()
    found = simulate_in_memory(spec, 20_000 // count + 150)
    inner, *corrected = found["true_error"][0] - found["estimated_error"][0]
    assert_mean(inner, optimism)
    assert all(-0.04 < each.mean() < 0.005 for each in corrected)


def selecting(once, **rule):
    return {"kind": "knn", "neighbors": 1, **rule} | {
        "select": {"kind": "ttest", "features": 100, "once": once},
        "name": str(once),
    }


def test_selection_bias():
    model = {"kind": "gaussian", "features": 5000, "mean1": 0, "test_points": 100}
    sample = {"n": 50, "scheme": "stratified"}
    spec = {"model": model, "sample": sample, "rules": [selecting(True)], "estimators": ["loo"]}
    found = simulate_in_memory(spec, 400)
    assert_mean(found["estimated_error"][0, 0], 0.015, 0.001)
    assert_mean(found["true_error"][0], 0.5)


@pytest.mark.parametrize("kind", ["lda", "obc", "knn", "tree", "dlda", "logistic", "svm"])
def test_the_first_features_are_a_smaller_sample(kind):
    X, y, new = draw("plain")
    prior = {"prior": "normal_wishart"} if kind == "obc" else {}
    rule = {"kind": kind, **prior}
    selected = fit(rule | {"select": {"kind": "first", "features": 2}}, training_sets(X, y))
    plain = fit(rule, training_sets(X[:, :2].copy(), y))
    np.testing.assert_allclose(selected.scores(new[None]), plain.scores(new[None, :, :2]))


@pytest.mark.parametrize("kind", ["lda", "qda", "nearest_mean", "dlda", "knn", "logistic", "svm"])
def test_standardizing_is_fitting_in_each_sets_own_units(kind):
    X, y, new = draw("units")
    training = training_sets(X, y)
    found = fit({"kind": kind, "standardize": True}, training).scores(new[None])[0]
    for scores, (points, labels) in zip(found.T, each_set(training), strict=True):
        centre, scale = points.mean(axis=0), points.std(axis=0)
        alone = fit(kind, training_sets((points - centre) / scale, labels).sample.whole())
        expected = alone.scores((new[None] - centre) / scale)[0, :, 0]
        np.testing.assert_allclose(scores, expected, rtol=1e-4, atol=1e-4)


def test_a_standardized_rule_keeps_its_exact_true_error():
    model = {"kind": "gaussian", "features": 3, "mean1": 0.7, "covariance": {"ar": 0.5}}
    rules = [
        {"kind": kind, "standardize": scales, "name": f"{kind} {scales}"}
        for kind in ("lda", "qda")
        for scales in (False, True)
    ]
    errors = simulate_in_memory({"model": model, "sample": {"n": 30}, "rules": rules}, 20)
    np.testing.assert_allclose(errors["true_error"][::2], errors["true_error"][1::2], atol=1e-6)


def test_once_holds_in_inner_splits_and_in_a_users_refits():
    seen = set()

    class Watched(SimpleRule):
        def train(self, X, y, rng):
            seen.update(X.ravel())
            return lambda points: points[:, 0] > 0

    class Halves(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng):
            return np.mean(refit(X[::2], y[::2])(X[1::2]) != y[1::2])

    watched = Watched(select={"kind": "ttest", "features": 1, "once": True})
    rule = {"kind": "tuned", "candidates": [watched], "by": {"kind": "cv", "folds": 2}}
    estimators = [Halves(), {"kind": "boot0", "resamples": 3}]
    model = NOISE | {"features": 50}
    simulate_in_memory(
        {"model": model, "sample": {"n": 20}, "rules": [rule], "estimators": estimators}, 1
    )
    assert len(seen) == 20


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({}, "needs either `candidates`, or both `base` and `grid`"),
        ({"base": "knn"}, "needs either"),
        ({"candidates": ["lda"], "grid": {"a": [1]}}, "needs either"),
        (
            {"base": "knn", "grid": {"neighbours": [1]}},
            r"grid.neighbours.*did you mean 'neighbors'",
        ),
        ({"base": "knn", "grid": {"neighbors": [1, 0]}}, r"grid.neighbors.*greater than or equal"),
        ({"base": "knn", "grid": {"neighbors": [1, 99]}}, "candidate 1, neighbors: 99 is more"),
        ({"base": "logistic", "grid": dict.fromkeys(["l1", "l2"], range(999))}, "the limit is"),
        ({"candidates": ["lda", "histogram"]}, r"candidates\[1\].*needs discrete features"),
        ({"candidates": ["lda"], "by": "inner"}, "by.*has no meaning"),
        ({"candidates": ["lda"], "measure": "calibration_slope"}, "cannot pick a winner"),
        (
            {"candidates": ["svm"], "measure": "brier"},
            "measure: cannot judge `svm`.*no probabilities",
        ),
    ],
)
def test_a_faulty_tuned_rule_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        prepare({"model": NOISE, "sample": {"n": 20}, "rules": [{"kind": "tuned", **rule}]})


def test_a_bootstrap_of_a_resample_draws_all_its_copies():
    """A tuned ensemble meets sets that have more copies than the sample has points."""
    labels, streams = np.array([[False, True, True]]), Streams.at("copies", np.arange(1))
    weights = np.array([[[5], [0], [7]]], np.uint8)
    training = TrainingSets(Sample(np.zeros((1, 3, 1)), labels, streams), weights, lambda: streams)
    assert training.bootstrapped("member", stratify=True).weights.ravel().tolist() == [5, 0, 7]
    assert training.bootstrapped("member", stratify=False).weights.sum() == 12
