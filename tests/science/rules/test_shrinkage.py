"""`lda` with `shrinkage`, against the plain formula and scikit-learn's Ledoit and Wolf."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.covariance import ledoit_wolf_shrinkage

from simlab.errors import InputError
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap
from simlab.science.numerics.streams import Streams
from tests.science.rules.samples import CASES, draw, each_set, fit, training_sets


def plain_scores(X, y, new, shrinkage):
    """Each class's log density, up to a term of the point."""
    keep = np.ptp(X, axis=0) > 0
    X, new = X[:, keep], new[:, keep]
    means = np.array([X[y == each].mean(axis=0) for each in np.unique(y)])
    residuals = X - means[y.astype(int)]
    if shrinkage == "auto":
        shrinkage = ledoit_wolf_shrinkage(residuals / residuals.std(axis=0), assume_centered=True)
    pooled = residuals.T @ residuals / (len(X) - len(means))
    shrunken = (1 - shrinkage) * pooled + shrinkage * np.diag(pooled.diagonal())
    slopes = np.linalg.solve(shrunken, means.T)
    return new @ slopes - (means.T * slopes).sum(axis=0) / 2


def correlated(X):
    return X + 1.5 * np.roll(X, 1, axis=1) * (np.ptp(X[:30], axis=0) > 0)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("shrinkage", ["auto", 0.01, 0.4, 1])
def test_two_classes(case, shrinkage):
    X, y, new = draw(case)
    X, new = np.split(correlated(np.vstack([X, new])), [len(X)])
    training = training_sets(X, y)
    found = fit({"kind": "lda", "shrinkage": shrinkage}, training).scores(new[None])[0]
    for scores, points in zip(found.T, each_set(training), strict=True):
        expected = np.diff(plain_scores(*points, new, shrinkage))[:, 0]
        np.testing.assert_allclose(scores, expected, 1e-7, 1e-7)


@pytest.mark.parametrize("d", [1, 7, 700])
def test_four_classes(d):
    rng = np.random.default_rng(3)
    y = np.arange(60, dtype=np.uint8) % 4
    X = rng.normal(size=(60, d)) + 2 * rng.normal(size=(60, 1)) + rng.normal(size=(4, d))[y] / 9
    sample = Sample(X[None, :40], y[None, :40], Streams.at("tests", np.arange(1)), 4)
    training = Bootstrap(3, stratify=True).training_sets(sample, range(3))
    found = fit({"kind": "lda", "shrinkage": "auto"}, training).probabilities(X[None, 40:])[0]
    for index, points in enumerate(each_set(training)):
        expected = softmax(plain_scores(*points, X[40:], "auto"), axis=1)
        np.testing.assert_allclose(found[:, index], expected, atol=1e-8)


def test_units_do_not_matter_with_more_features_than_points():
    X, y, new = draw("wide")
    units = 10.0 ** np.random.default_rng(1).integers(-6, 7, X.shape[1])
    plain, scaled = (
        fit({"kind": "lda", "shrinkage": "auto"}, training_sets(X * by, y)).scores(new[None] * by)
        for by in (1, units)
    )
    np.testing.assert_allclose(scaled, plain, 1e-8, 1e-8)


@pytest.mark.parametrize("case", ["plain", "wide"])
def test_a_feature_that_is_the_class_is_used(case):
    X, y, new = draw(case)
    X = np.column_stack([X, y])
    labels = np.arange(len(new)) % 2 == 0
    fitted = fit({"kind": "lda", "shrinkage": "auto"}, training_sets(X, y, resamples=1))
    found = fitted.predict(np.column_stack([np.full_like(new, 0.3), labels])[None])[0, :, 0]
    np.testing.assert_array_equal(found, labels)


def test_one_point_of_each_class_gives_the_nearer():
    X, y = np.array([[0.0, 5, 1], [1, 3, 1]]), np.array([False, True])
    sample = Sample(X[None], y[None], Streams.at("tests", np.arange(1)))
    fitted = fit({"kind": "lda", "shrinkage": "auto"}, sample.whole())
    np.testing.assert_allclose(fitted.scores(X[None])[0, :, 0], [-1, 1])


def test_a_known_covariance_is_not_shrunk():
    with pytest.raises(InputError, match="is for an estimated covariance"):
        fit({"kind": "lda", "shrinkage": 0.5, "covariance": 1}, training_sets(*draw("plain")[:2]))
