import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap, Folds, LeaveOneOut
from simlab.science.rules.discriminants import shortcuts as lda_shortcuts
from simlab.science.rules.discriminants.moments import lane_moments
from tests.science.plain import (
    fit,
    lda,
    points_of,
    random_sample,
    refitted_mistakes,
    streams,
    trained,
)

# One set a trial and many sets a trial take different kernels.
SETS = pytest.mark.parametrize("sets", [1, 12])


def resamples(sample, sets):
    return Bootstrap(sets, stratify=True).weights(sample, range(sets))


def quadratic_scores(classifiers, x, column=0):
    quadratic = np.einsum("ij,jk,ik->i", x, classifiers.quadratic[0, column], x)
    return quadratic + x @ classifiers.weights[0, column] + classifiers.offset[0, column]


@SETS
@pytest.mark.parametrize("d", [1, 2, 5])
def test_moments_are_those_of_each_set(sets, d):
    sample = random_sample(7, 10, d, trials=2)
    training = Bootstrap(sets, stratify=True).training_sets(sample, range(sets))
    moments = lane_moments(training, "separate")
    for label, trial, column in np.ndindex(2, 2, sets):
        x, y = points_of(sample, training.weights, trial, column)
        own, at = x[y == label], (trial, column)
        assert moments.sizes[label].reshape(2, sets)[at] == len(own)
        np.testing.assert_allclose(moments.vectors(moments.means[label])[at], own.mean(axis=0))
        scatter = moments.matrices(moments.scatter[label])[at]
        np.testing.assert_allclose(scatter, len(own) * np.cov(own.T, ddof=0))


@SETS
@pytest.mark.parametrize(("priors", "theirs"), [("equal", [0.5, 0.5]), (0.2, [0.2, 0.8])])
def test_lda_agrees_with_scikit_learn(sets, priors, theirs):
    sample = random_sample(18, 31, 5)
    weights = resamples(sample, sets)
    ours = fit({"kind": "lda", "priors": priors}, sample, weights)
    for column in range(sets):
        other = LinearDiscriminantAnalysis(priors=theirs)
        other.fit(*points_of(sample, weights, 0, column))
        # Its versions divide the pooled scatter by n or by n − 2, which scales all but the odds.
        scale = ours.weights[0, column, 0] / other.coef_[0, 0]
        assert scale in (pytest.approx(1), pytest.approx(47 / 49))
        odds = np.log(theirs[1] / theirs[0])
        np.testing.assert_allclose(ours.weights[0, column], scale * other.coef_[0])
        assert ours.offset[0, column] - odds == pytest.approx(scale * (other.intercept_[0] - odds))


@SETS
@pytest.mark.parametrize("priors", ["equal", "estimated"])
def test_qda_agrees_with_scikit_learn_and_with_the_densities(sets, priors):
    sample, tests = random_sample(25, 40, 4), random_sample(100, 100, 4).features
    weights = resamples(sample, sets)
    ours = fit({"kind": "qda", "priors": priors}, sample, weights)
    for column in range(sets):
        x, y = points_of(sample, weights, 0, column)
        other = QuadraticDiscriminantAnalysis(priors=[0.5, 0.5] if priors == "equal" else None)
        other.fit(x, y)
        zero, one = (multivariate_normal(own.mean(0), np.cov(own.T)) for own in (x[~y], x[y]))
        scores = one.logpdf(tests[0]) - zero.logpdf(tests[0]) + np.diff(np.log(other.priors_))
        np.testing.assert_allclose(quadratic_scores(ours, tests[0], column), scores, atol=1e-8)
        np.testing.assert_array_equal(ours.predict(tests)[0, :, column], scores > 0)
        # Its versions divide by nₖ or by nₖ − 1; rescaled points give it our covariances.
        for own in (~y, y):
            variance = other.scalings_[int(y[own][0])].sum()
            stretch = np.sqrt(np.trace(np.cov(x[own].T)) / variance)
            assert stretch in (pytest.approx(1), pytest.approx((1 - 1 / own.sum()) ** -0.5))
            x[own] = x[own].mean(0) + stretch * (x[own] - x[own].mean(0))
        np.testing.assert_allclose(other.fit(x, y).decision_function(tests[0]), scores, atol=1e-8)


def with_constant_and_duplicate(sample):
    x = sample.features
    features = np.concatenate([x[..., :1], np.full_like(x[..., :1], 0.1), x], axis=2)
    return Sample(features, sample.labels, sample.streams)


@SETS
@pytest.mark.parametrize(
    "sample",
    [
        random_sample(12, 14, 4, trials=3),
        random_sample(5, 6, 8, trials=3),
        random_sample(5, 6, 40, trials=3),
        with_constant_and_duplicate(random_sample(12, 14, 4, trials=3)),
        with_constant_and_duplicate(random_sample(4, 4, 20, trials=3)),
    ],
    ids=["regular", "few distinct points", "wide", "degenerate features", "wide and degenerate"],
)
def test_lda_uses_the_pseudo_inverse(sample, sets):
    weights = resamples(sample, sets)
    ours = fit("lda", sample, weights)
    for at in np.ndindex(len(sample), sets):
        expected, offset = lda(*points_of(sample, weights, *at))
        np.testing.assert_allclose(ours.weights[at], expected, atol=1e-6 * abs(expected).max())
        assert ours.offset[at] == pytest.approx(offset, rel=1e-5)


@SETS
@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_constant_and_duplicate_features_change_nothing(rule, sets):
    sample, tests = random_sample(20, 22, 3), random_sample(200, 200, 3)
    weights = resamples(sample, sets)
    clean = fit(rule, sample, weights).predict(tests.features)
    padded = fit(rule, with_constant_and_duplicate(sample), weights)
    np.testing.assert_array_equal(
        padded.predict(with_constant_and_duplicate(tests).features), clean
    )
    assert 0.1 < clean.mean() < 0.9


@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_units_do_not_matter(rule):
    sample, units = random_sample(20, 22, 3), np.array([1e-9, 1, 1e9])
    rescaled = Sample(sample.features * units, sample.labels, sample.streams)
    np.testing.assert_array_equal(
        fit(rule, rescaled).predict(rescaled.features), fit(rule, sample).predict(sample.features)
    )


def test_a_class_with_too_few_points_takes_the_pooled_covariance():
    sample = random_sample(3, 20, 4)
    x, y = sample.features[0], sample.labels[0]
    pooled = (2 * np.cov(x[~y].T) + 19 * np.cov(x[y].T)) / 21
    scores = multivariate_normal(x[y].mean(0), np.cov(x[y].T)).logpdf(x)
    scores -= multivariate_normal(x[~y].mean(0), pooled).logpdf(x)
    np.testing.assert_allclose(quadratic_scores(fit("qda", sample), x), scores, atol=1e-8)


@pytest.mark.parametrize("d", [6, 9, 30])
def test_qda_is_lda_where_both_classes_are_singular(d):
    sample, tests = random_sample(5, 5, d), random_sample(100, 100, d).features
    labels = fit("qda", sample).predict(tests)
    np.testing.assert_array_equal(labels, fit("lda", sample).predict(tests))
    assert 0 < labels.mean() < 1


@SETS
@pytest.mark.parametrize("rule", ["lda", "qda", "nearest_mean"])
@pytest.mark.parametrize("label", [False, True])
def test_one_class_gives_the_constant_classifier(rule, label, sets):
    sample = random_sample(6, 6, 2)
    weights = np.repeat((sample.labels == label)[..., None], sets, axis=2).astype(np.uint8)
    assert (fit(rule, sample, weights).predict(sample.features) == label).all()


@SETS
@pytest.mark.parametrize(
    ("rule", "covariance"),
    [
        ("nearest_mean", np.eye(5)),
        ({"kind": "lda", "covariance": 4}, 4 * np.eye(5)),
        (
            {"kind": "lda", "covariance": {"block": 3, "rho": 0.5}},
            block_diag(np.eye(3) + 1, np.eye(2) + 1) / 2,
        ),
    ],
)
def test_known_covariance(rule, covariance, sets):
    sample = random_sample(8, 9, 5, trials=2)
    weights = resamples(sample, sets)
    ours = fit(rule, sample, weights)
    for at in np.ndindex(2, sets):
        expected, offset = lda(*points_of(sample, weights, *at), covariance)
        np.testing.assert_allclose(ours.weights[at], expected)
        assert ours.offset[at] == pytest.approx(offset)


@pytest.mark.parametrize("rule", ["lda", "nearest_mean"])
def test_a_blurred_tie_goes_to_class_0(rule):
    # In each trial the last point is midway between the means, but for rounding.
    x = np.array([1, 3, 7, 9, 5]) * np.linspace(0.1, 9.7, 200)[:, None] + 0.1
    sample = Sample(x[:, :4, None].copy(), np.tile(np.arange(4) > 1, (200, 1)), streams(200))
    assert not fit(rule, sample).predict(x[:, 4:, None]).any()


def rounded(sample):
    return Sample((sample.features > 10.5) * 1.0, sample.labels, sample.streams)


def far_apart(sample):
    sample.features[sample.labels] += 300
    return sample


def with_outlier(sample):
    sample.features[:, 0] *= 1e4
    return sample


@pytest.mark.parametrize(
    "rule",
    [
        "lda",
        {"kind": "lda", "priors": "estimated"},
        {"kind": "lda", "priors": 0.3, "covariance": 2},
        "nearest_mean",
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "sample",
    [
        random_sample(20, 20, 10, trials=150),
        random_sample(10, 14, 10, trials=100),
        random_sample(1, 11, 1, trials=50),
        random_sample(2, 12, 2, trials=50),
        rounded(random_sample(10, 10, 2, trials=100)),
        with_outlier(random_sample(10, 10, 3, trials=50)),
        far_apart(random_sample(16, 17, 7, trials=20)),
        random_sample(70, 61, 17, trials=4),
    ],
    ids=["usual", "often singular", "one point", "two points", "ties", "outlier", "far", "large"],
)
def test_shortcuts_count_what_refits_count(rule, sample):
    fitted = trained(rule, sample)
    every = [LeaveOneOut(), Bootstrap(100, False), Bootstrap(520, True), Folds(5, 2, False)]
    for splits in every if rule == "lda" else every[: 2 if "estimated" in str(rule) else 1]:
        fast, general = fitted.refits(splits).shortcut.mistakes(), refitted_mistakes(fitted, splits)
        np.testing.assert_array_equal(fast.wrong, general.wrong)
        np.testing.assert_array_equal(fast.tested, general.tested)


def test_the_shortcut_refits_few_sets_in_batches_of_any_size(monkeypatch):
    sample, splits = random_sample(20, 20, 10, trials=30), Bootstrap(100, False)
    fitted, refitted = trained("lda", sample), []

    def fit_and_count(training):
        refitted.append(len(training.sample))
        return fitted.rule.fit(training, fitted.setting)

    monkeypatch.setattr(lda_shortcuts, "BATCH_BYTES", 6000)
    fast = lda_shortcuts.linear_route(splits, sample, None, "equal", fit_and_count).mistakes()
    np.testing.assert_array_equal(fast.wrong, refitted_mistakes(fitted, splits).wrong)
    assert sum(refitted) < 0.01 * 30 * 100


@pytest.mark.parametrize("rule", ["lda", "nearest_mean"])
def test_means_that_are_both_zero_on_paper_tie(rule):
    like = random_sample(3, 3, 1, trials=2)
    values = np.array([0.1, 0.2, -0.3, -0.7, 0.3, 0.4])
    features = np.stack([values, -values])[..., None]
    sample = Sample(features, np.tile(np.arange(6) >= 3, (2, 1)), like.streams)
    assert not trained(rule, sample).classifiers.predict(features).any()
