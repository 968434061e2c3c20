"""`obc`, `plug_in` and `scobc` against their definitions."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from simlab.science.methods import Rule
from simlab.science.priors.base import belief_in
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.priors.cases import (
    STRUCTURES,
    effective_laws,
    fit,
    proper_prior,
    random_classes,
    sample_of,
    setting_of,
    textbook_posterior,
)


def mean_gaussians(prior, classes):
    return [
        stats.multivariate_normal(mean, spread / (1 - 2 / k))
        for _, mean, k, spread in textbook_posterior(prior, classes)
    ]


def likelier(laws, c, points):
    return np.log(1 - c) + laws[1].logpdf(points) > np.log(c) + laws[0].logpdf(points)


def expected_errors(classifiers, laws, c):
    """In the plane, by a grid whose cells widen towards the tails."""
    angles = (np.arange(900) + 0.5) / 900 * np.pi - np.pi / 2
    x, width = 2 * np.tan(angles), 2 * np.pi / 900 / np.cos(angles) ** 2
    grid, area = np.stack(np.meshgrid(x, x + 0.013), -1).reshape(-1, 2), np.outer(width, width)
    mass0, mass1 = c * laws[0].pdf(grid), (1 - c) * laws[1].pdf(grid)
    labels = (each.predict(grid[None])[0, :, 0] for each in classifiers)
    return [np.where(each, mass0, mass1) @ area.ravel() for each in labels]


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
@pytest.mark.parametrize("features", [1, 4, 101])
@pytest.mark.parametrize(("rule", "laws"), [("obc", effective_laws), ("plug_in", mean_gaussians)])
def test_a_resample_is_classified_by_its_own_posterior(covariance, shared, features, rule, laws):
    prior = proper_prior(covariance, shared, features)
    if features > 4:
        prior |= {key: 3.0 + key.endswith("1") for key in prior if key.startswith("scale")}
    sample = sample_of(*random_classes(6, 5, features))
    training = sample.whole().bootstrapped("test", stratify=False)
    classifiers = Rule.parse(rule).fit(training, setting_of(prior, features, 11))

    x, y = (np.repeat(a[0], training.weights[0, :, 0], 0) for a in (sample.features, sample.labels))
    pair = laws(prior, (x[~y], x[y]))
    centres = [law.loc if rule == "obc" else law.mean for law in pair]
    random = np.random.default_rng(1)
    points = centres[0] + random.uniform(-1, 2, (2000, 1)) * (centres[1] - centres[0])
    points += random.normal(size=points.shape) * random.uniform(0, 2 / features**0.5, (2000, 1))
    expected = likelier(pair, prior["c"], points)
    assert 0 < expected.sum() < len(points)
    assert (classifiers.predict(points[None])[0, :, 0] == expected).all()


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
@pytest.mark.parametrize(("n", "more"), [(4, {}), (0, {"c": 0.7}), (0, {"mean1": 0, "c": 0.5})])
def test_no_linear_classifier_beats_linear_obc(covariance, shared, n, more):
    prior, classes = proper_prior(covariance, shared, 3, **more), random_classes(n, n, 3)
    laws, c = effective_laws(prior, classes), prior["c"]

    def error(line):
        a, b = line[:3], line[3]
        z0, z1 = ((a @ law.loc + b) / np.sqrt(a @ law.shape @ a) for law in laws)
        return c * special.stdtr(laws[0].df, z0) + (1 - c) * special.stdtr(laws[1].df, -z1)

    starts = np.random.default_rng(2).normal(size=(8, 4))
    best = min(optimize.minimize(error, start).fun for start in starts)
    setting, sample = setting_of(prior, 3, 2 * n), sample_of(*classes)
    found = belief_in(setting).expected_error(
        sample, fit({"kind": "obc", "linear": True}, sample, setting)
    )
    assert found == pytest.approx(min(best, c, 1 - c), abs=2e-6)


def test_figure_4_has_the_printed_expected_errors():
    (cell,) = prepare("three_gaussian_classifiers").cells
    _, sample = cell.draw(range(1))
    laws = [
        stats.multivariate_t([0, 0], 37 / 39 * 41 / 40, df=39),
        stats.multivariate_t([1, 1], 1 / 3 * 5 / 4, df=3),
    ]
    classifiers = [rule.fit(sample.whole(), cell.setting) for rule in cell.rules]
    obc, scobc, plug_in = expected_errors(classifiers, laws, 0.5)
    assert obc == pytest.approx(0.20068, abs=2e-5)
    assert plug_in == pytest.approx(0.20775, abs=2e-5)
    assert scobc == pytest.approx(0.20576, abs=5e-5)


def test_figure_4_is_simulated():
    obc, scobc, plug_in = simulate_in_memory("three_gaussian_classifiers", 1500)["true_error"]
    assert_mean(obc, 0.20068)
    assert_mean(scobc - obc, 0.20576 - 0.20068)
    assert_mean(plug_in - obc, 0.20775 - 0.20068)


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_scobc_lies_between_obc_and_plug_in(covariance, shared):
    prior, classes = proper_prior(covariance, shared, 2, nu1=0.3), random_classes(3, 0, 2)
    setting, sample = setting_of(prior, 2, 3), sample_of(*classes)
    classifiers = [fit(rule, sample, setting) for rule in ("obc", "scobc", "plug_in")]
    obc, scobc, plug_in = expected_errors(classifiers, effective_laws(prior, classes), prior["c"])
    assert obc - 1e-9 <= scobc < plug_in - 1e-4


def test_scobc_keeps_to_the_states_of_its_structure():
    sample = sample_of(*random_classes(3, 2, 2))
    known = proper_prior("known", False, 2)
    curve = fit("scobc", sample, setting_of(known, 2, 5)).form().quadratic[0, 0]
    assert curve == pytest.approx(np.linalg.inv(known["scale0"]) - np.eye(2) / known["scale1"])
    round_ = proper_prior("scaled_identity", False, 2)
    curve = fit("scobc", sample, setting_of(round_, 2, 5)).form().quadratic[0, 0]
    assert curve == pytest.approx(curve[0, 0] * np.eye(2))


@pytest.mark.parametrize("rule", ["obc", "plug_in"])
@pytest.mark.parametrize("shared", [False, True])
def test_selection_marginalises_the_prior(rule, shared):
    prior, classes = proper_prior("general", shared, 6), random_classes(6, 7, 6)
    selecting = {"kind": rule, "select": {"kind": "ttest", "features": 2}}
    classifiers = fit(selecting, sample_of(*classes), setting_of(prior, 6, 13))
    kept = classifiers.form().features[0, 0]
    posterior = [
        (nu, mean[kept], k, spread[np.ix_(kept, kept)])
        for nu, mean, k, spread in textbook_posterior(prior, classes)
    ]
    laws = [
        stats.multivariate_t(mean, spread * (nu + 1) / nu, df=k)
        if rule == "obc"
        else stats.multivariate_normal(mean, spread * k / (k - 2))
        for nu, mean, k, spread in posterior
    ]
    points = np.random.default_rng(3).normal(size=(2000, 6))
    predicted = classifiers.predict(points[None])[0, :, 0]
    assert (predicted == likelier(laws, prior["c"], points[:, kept])).all()


def test_on_bins_the_three_rules_are_one():
    spec = {
        "name": "bins",
        "trials": 1,
        "model": {"kind": "dirichlet", "bins": 5, "alpha0": 0.5, "c": {"beta": [1, 2]}},
        "sample": {"n": 9},
        "rules": ["obc", "plug_in", "scobc"],
        "estimators": ["loo", "boot0", "bayes"],
    }
    results = simulate_in_memory(spec, 200)
    for variable in ("true_error", "estimated_error"):
        assert (results[variable] == results[variable][0]).all()
