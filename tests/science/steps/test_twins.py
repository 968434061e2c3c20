"""Each step against scikit-learn, imbalanced-learn or a plain loop, on the same training sets."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler, TomekLinks
from scipy import optimize, special, stats
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, RobustScaler, StandardScaler

from simlab.kinds import Cv, Forward, NearestMean
from simlab.science.core.samples import TrainingSets
from simlab.science.steps.base import Step
from tests.helpers import assert_mean
from tests.science.steps.chains import (
    fitted,
    handed_on,
    kind,
    pipeline,
    points,
    sets_of,
    setting_for,
    written_out,
)

pytestmark = pytest.mark.parametrize("sort", ["whole", "mixed"])


def assert_maps_alike(step, twin, training, new, atol=1e-8, **more):
    mapping = Step.parse(step).feature_map(training, setting_for(training, **more), None)
    seen = mapping(new).reshape(len(new), mapping.sets, new.shape[1], -1)
    for trial, place, X, y in written_out(training):
        expected = twin.fit(X, y).transform(new[trial])
        np.testing.assert_allclose(seen[trial, place % mapping.sets], expected, atol=atol)


class MostVariable:
    def fit(self, X, y):
        return FunctionTransformer(lambda new: new[:, np.argsort(-X.var(axis=0))[:2]])


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        ("standardize", StandardScaler()),
        ("log2", FunctionTransformer(lambda X: np.log2(X + 1))),
        ("log_cpm", FunctionTransformer(lambda X: np.log2(1e6 * X / X.sum(axis=1)[:, None] + 1))),
        (kind("variance", features=2), MostVariable()),
    ],
)
def test_maps(step, twin, sort):
    X, y = points()
    X[..., 2] = 0.3
    assert_maps_alike(step, twin, sets_of(X, y, sort), points(seed=1)[0])


@pytest.mark.parametrize("by", ["mean", "median"])
def test_impute(by, sort):
    X, y = points()
    X[np.random.default_rng(0).random(X.shape) < 0.3] = X[..., 3] = np.nan
    twin = SimpleImputer(strategy=by, keep_empty_features=True)
    assert_maps_alike(kind("impute", by=by), twin, sets_of(X, y, sort), X)


def test_one_hot(sort):
    X, y = points(n=12, d=2)
    X, levels = X.round() % [5, 3], (5, 3)
    new = np.tile(np.column_stack([np.arange(5), np.arange(5) % 3]), (2, 1, 1)).astype(float)
    training = sets_of(X, y, sort)
    seen = Step.parse("one_hot").feature_map(training, setting_for(training, levels=levels), None)
    for found, (trial, _, X, _) in zip(seen(new), written_out(training), strict=True):
        expected = OneHotEncoder(handle_unknown="ignore").fit(X).transform(new[trial]).toarray()
        assert np.array_equal(found[:, found.any(axis=0)], expected)


@pytest.mark.parametrize(("d", "origin"), [(5, 0), (60, 0), (5, 1e7), (60, 1e7)])
def test_pca(d, origin, sort):
    (X, y), new = points(d=d), points(d=d, seed=1)[0]
    training, twin = sets_of(X + origin, y, sort), PCA(3, svd_solver="full")
    assert_maps_alike(kind("pca", components=3), twin, training, new + origin, atol=1e-5)


@pytest.mark.parametrize("d", [6, 20])
def test_components_that_a_set_does_not_span_are_0(d, sort):
    X, y = points(n=8, d=d)
    X = np.tile(X[:, :4], (1, 2, 1))
    seen = handed_on(kind("pca", components=5), sets_of(X, y, sort)).sample.features
    assert seen[..., 0].any()
    assert not seen[..., 3:].any()


def test_forward(sort):
    """Ties are broken at random, so the choice must be among the best, and the twin's if alone."""
    training = sets_of(*points(n=60, d=5, trials=3), sort)
    chosen = Forward(features=2).choose(training, setting_for(training), NearestMean())
    without_ties = 0
    for trial, place, X, y in written_out(training):
        own, is_tied = chosen[trial, place].tolist(), False
        if len(np.unique(X, axis=0)) < len(X):
            continue  # an estimator counts a copy once, as the next test shows
        for count in range(2):
            tried = {j: X[:, [*own[:count], j]] for j in range(5) if j not in own[:count]}
            right = {j: NearestCentroid().fit(x, y).score(x, y) for j, x in tried.items()}
            assert right[own[count]] == max(right.values())
            is_tied |= [*right.values()].count(right[own[count]]) > 1
        if not is_tied:
            resub = [(np.arange(len(y)),) * 2]
            twin = SequentialFeatureSelector(NearestCentroid(), n_features_to_select=2, cv=resub)
            assert twin.fit(X, y).get_support(indices=True).tolist() == sorted(own)
            without_ties += 1
    assert without_ties


def test_forward_trains_on_every_copy_and_tests_each_point_once(sort):
    training = sets_of(*points(n=40, d=5), sort)
    chosen = Forward(features=1).choose(training, setting_for(training), NearestMean())
    for trial, place, X, y in written_out(training):
        rows = np.unique(X, axis=0, return_index=True)[1]
        right = [NearestCentroid().fit(x, y).score(x[rows], y[rows]) for x in X.T[..., None]]
        assert right[chosen[trial, place, 0]] == max(right)


def wald_p_values(X, y):
    design, weights = np.column_stack([X - X.mean(axis=0), np.ones(len(y))]), 0
    for _ in range(25):
        risks = special.expit(design @ np.broadcast_to(weights, design.shape[1]))
        covariance = np.linalg.inv(design.T * risks * (1 - risks) @ design)
        weights = weights + covariance @ design.T @ (y - risks)
    return 2 * stats.norm.sf(abs(weights) / np.sqrt(covariance.diagonal()))[:-1]


def test_backward(sort):
    training = sets_of(*points(n=80, d=5, trials=3), sort)
    seen, counts = handed_on("backward", training).sample.features, set()
    for found, (_, _, X, y) in zip(seen, written_out(training), strict=True):
        kept = list(range(5))
        while kept and (p := wald_p_values(X[:, kept], y)).max() > 0.157:
            del kept[p.argmax()]
        assert np.flatnonzero(found.any(axis=0)).tolist() == kept
        counts.add(len(kept))
    assert len(counts) > 1


def rows_of(X):
    return dict(zip(*np.unique(X[:, 0], return_counts=True), strict=True))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("step", "twin"),
    [
        ("undersample", RandomUnderSampler()),
        ("oversample", RandomOverSampler()),
        ("smote", SMOTE()),
    ],
)
def test_rebalancing_gives_the_twins_class_sizes(step, twin, classes, sort):
    training = sets_of(*points(n=48, classes=classes), sort)
    pairs = zip(written_out(training), written_out(handed_on(step, training)), strict=True)
    for (*_, X, y), (*_, new_X, new_y) in pairs:
        assert np.array_equal(np.bincount(new_y), np.bincount(twin.fit_resample(X, y)[1]))
        before, after = rows_of(X), rows_of(new_X)
        fewer, more = (after, before) if step == "undersample" else (before, after)
        assert all(count <= more.get(row, 0) for row, count in fewer.items())
        assert (after.keys() <= before.keys()) == (step != "smote")


def test_smote_puts_each_point_between_a_training_point_and_a_neighbour(sort):
    training = sets_of(*points(), sort)
    grown = handed_on(kind("smote", neighbors=2), training)
    for (*_, X, y), (*_, new_X, new_y) in zip(
        written_out(training), written_out(grown), strict=True
    ):
        own = X[y == 1]
        near = np.linalg.norm(own[:, None] - own, axis=2).argsort(axis=1)[:, 1:3]
        assert len(new_X) > len(X)
        assert new_y[len(X) :].all()
        for point in new_X[len(X) :]:
            way = np.linalg.norm(own - point, axis=1)
            detour = way[:, None] + way[near] - np.linalg.norm(own[:, None] - own[near], axis=2)
            assert detour.min() < 1e-9


@pytest.mark.parametrize(
    ("step", "twin"),
    [("undersample", RandomUnderSampler), ("oversample", RandomOverSampler), ("smote", SMOTE)],
)
def test_rebalancing_has_the_twins_law(step, twin, sort):
    X, y = points(n=24, trials=1)
    many = sets_of(X.repeat(600, axis=0), y.repeat(600, axis=0), "whole")
    if sort == "mixed":
        copies = sets_of(X, y).weights[..., [2]].repeat(600, axis=0)
        many = TrainingSets(many.sample, copies, many.make_streams)
    *_, X, y = next(written_out(many))

    def summary(X, y):
        return X[:, 0].mean(), X[y == 0, 1].var() + X[y == 1, 1].var(), X[:, 2].mean() ** 2

    own = np.array([summary(*each[2:]) for each in written_out(handed_on(step, many))])
    theirs = np.array([summary(*twin(random_state=seed).fit_resample(X, y)) for seed in range(60)])
    for found, expected in zip(own.T, theirs.T, strict=True):
        assert_mean(found, expected.mean(), stats.sem(expected))
        assert found.std() == pytest.approx(expected.std(), rel=4 * np.sqrt(0.5 / 60 + 0.5 / 600))


def test_a_class_of_one_point_gets_copies_of_it(sort):
    X, y = points(n=9, trials=1)[0], np.arange(9)[None] == 1
    for *_, new_X, new_y in written_out(handed_on("smote", sets_of(X, y.astype(int), sort))):
        assert new_y.mean() == 0.5
        assert (new_X[new_y == 1] == X[y]).all()


@pytest.mark.parametrize("step", ["oversample", "smote"])
def test_a_point_can_have_hundreds_of_copies(step, sort):
    X, y = points(n=700, trials=1)[0], (np.arange(700)[None] == 1).astype(int)
    sizes = handed_on(step, sets_of(X, y, sort)).class_sizes
    assert sizes.min() > 500
    assert np.array_equal(*sizes)


@pytest.mark.parametrize(
    ("base", "at", "classes"),
    [("lda", 0.2, 2), ("qda", 0.7, 2), ("logistic", "prevalence", 2), ("lda", "prevalence", 3)],
)
def test_threshold(base, at, classes, sort):
    training, new = sets_of(*points(n=45, classes=classes), sort), points(seed=1)[0]
    moved = fitted(pipeline(kind("threshold", at=at), base=base), training)
    risks = fitted(base, training).probabilities(new)
    assert np.array_equal(moved.probabilities(new), risks)
    for trial, place, _, y in written_out(training):
        shares = np.bincount(y) if at == "prevalence" else [1 - at, at]
        expected = (risks[trial, :, place] / shares).argmax(axis=1)
        assert np.array_equal(moved.predict(new)[trial, :, place], expected)


def refitted(logs, y, slope):
    """The map of log probabilities that has the greatest likelihood."""

    def moved(terms, logs):
        return special.log_softmax((terms[0] if slope else 1) * logs + [0, *terms[1:]], axis=1)

    def loss(terms):
        return -moved(terms, logs)[np.arange(len(y)), y].sum()

    best = optimize.minimize(loss, np.ones(logs.shape[1]), tol=1e-9).x
    return lambda logs: np.exp(moved(best, logs))


def logs_of(classifiers, base, X):
    if base == "svm":
        return classifiers.scores(X)[..., None] * [0, 1]
    return np.log(classifiers.probabilities(X))


@pytest.mark.parametrize(
    ("base", "slope", "classes"),
    [("lda", False, 2), ("lda", True, 2), ("qda", True, 2), ("svm", True, 2), ("lda", False, 3)],
)
def test_recalibrate(base, slope, classes, sort):
    training, new = sets_of(*points(n=90, classes=classes), sort), points(seed=1)[0]
    found = fitted(pipeline(kind("recalibrate", slope=slope), base=base), training)
    plain = fitted(base, training)
    logs, new_logs = logs_of(plain, base, training.sample.features), logs_of(plain, base, new)
    for trial, place, _, y in written_out(training):
        own = logs[trial, :, place].repeat(training.weights[trial, :, place], axis=0)
        expected = refitted(own, y, slope)(new_logs[trial, :, place])
        np.testing.assert_allclose(found.probabilities(new)[trial, :, place], expected, atol=1e-4)
        assert np.array_equal(found.predict(new)[trial, :, place], expected.argmax(axis=1))


@pytest.mark.parametrize("by", ["loo", "cv"])
def test_recalibrate_on_held_out_responses(by, sort):
    """With as many folds as points, the folds are known. A point's copies leave together."""
    (X, y), new = points(n=24, d=2, trials=1, seed=3), points(d=2, trials=1, seed=1)[0]
    training = sets_of(X + 0.7 * y[..., None], y, sort)
    step = kind("recalibrate", slope=True, by=by if by == "loo" else Cv(folds=24))
    found = fitted(pipeline(step, base=kind("logistic", l2=1)), training).probabilities(new)
    for trial, place, X, y in written_out(training):
        twin, logs = LogisticRegression(solver="newton-cholesky", tol=1e-10), np.empty((len(y), 2))
        for value in np.unique(X[:, 0]):
            out = X[:, 0] == value
            logs[out] = twin.fit(X[~out], y[~out]).predict_log_proba(X[out])
        expected = refitted(logs, y, True)(twin.fit(X, y).predict_log_proba(new[trial]))
        np.testing.assert_allclose(found[trial, :, place], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        (RobustScaler(), RobustScaler()),
        (SelectKBest(k=2), SelectKBest(k=2)),
        (
            kind("sklearn", estimator="sklearn.decomposition.PCA", params={"n_components": 0.8}),
            PCA(0.8),
        ),
        (TomekLinks(), TomekLinks()),
    ],
)
def test_objects_of_other_packages(step, twin, sort):
    training, new = sets_of(*points(), sort), points(seed=1)[0]
    found = fitted(pipeline(step, base="nearest_mean"), training).predict(new)
    for trial, place, X, y in written_out(training):
        if hasattr(twin, "fit_resample"):
            expected = NearestCentroid().fit(*twin.fit_resample(X, y)).predict(new[trial])
        else:
            rule = NearestCentroid().fit(twin.fit_transform(X, y), y)
            expected = rule.predict(twin.transform(new[trial]))
        assert np.array_equal(found[trial, :, place], expected)
