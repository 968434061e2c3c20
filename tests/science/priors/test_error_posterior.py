"""The posterior mean, RMS and draws of the true error, for one sample."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import ndtr

from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.classifiers.mapped import Columns, Mapped
from simlab.science.numerics import student
from simlab.science.priors.base import belief_in
from simlab.spec.study import prepare
from tests.helpers import assert_mean, reference
from tests.science.priors.cases import (
    STRUCTURES,
    Opaque,
    proper_prior,
    random_classes,
    sample_of,
    setting_of,
)

TOOLBOX = reference("gaussian_posterior")


def midway(weights, class0, class1, copies=1):
    offset = -weights @ (np.mean(class0, axis=0) + np.mean(class1, axis=0)) / 2
    return LinearClassifiers(np.tile(weights, (copies, 1, 1)), np.full((copies, 1), offset))


@pytest.mark.parametrize("case", TOOLBOX["cases"])
def test_lda_has_the_estimate_and_rms_of_daltons_toolbox(case):
    classes = np.array(TOOLBOX["class0"]), np.array(TOOLBOX["class1"])
    scatter = sum((len(x) - 1) * np.cov(x.T) for x in classes)
    lda = midway(np.linalg.solve(scatter, classes[1].mean(0) - classes[0].mean(0)), *classes)
    belief, sample = belief_in(setting_of(case["prior"], 2, 16)), sample_of(*classes)
    assert belief.expected_error(sample, lda) == pytest.approx(case["bayes"], abs=1e-7)
    assert belief.conditional_rms(sample, lda) == pytest.approx(case["conditional_rms"], abs=1e-6)


@pytest.mark.parametrize("dof", [0.7, 3.0, 250.0])
@pytest.mark.parametrize(("h0", "h1"), [(-0.8, -1.5), (1e-4, -2.0), (0.0, 1.0), (3.0, 0.3)])
def test_second_moments_agree_with_integration_over_the_variance(dof, h0, h1):
    def expectation(function):
        def at(share):
            return function(np.sqrt(stats.chi2.ppf(share, dof) / dof))

        return integrate.quad(at, 0, 1, epsabs=1e-10)[0]

    nu = 2.5
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    margin, weights = h0 * np.sqrt(1 + 1 / nu), weights / weights.sum()
    square = expectation(lambda r: weights @ ndtr(margin * r + z / np.sqrt(nu)) ** 2)
    product = expectation(lambda r: ndtr(h0 * r) * ndtr(h1 * r))
    mean0, mean1 = stats.t.cdf([h0, h1], dof)
    h0, h1, k, nus = np.array([[h0], [h1], [dof], [nu]])
    assert student.error_variance(h0, k, nus) == pytest.approx(square - mean0**2, abs=1e-8)
    assert student.error_covariance(h0, h1, k) == pytest.approx(product - mean0 * mean1, abs=1e-8)


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
@pytest.mark.parametrize("features", [3, 50])
def test_sampling_agrees_with_the_closed_form(covariance, shared, features):
    """With 50 features the scatter has low rank, and a state has fewer points than features."""
    prior = proper_prior(covariance, shared, features, test_points=200)
    if features > 3:
        prior |= {key: 2.0 for key in prior if key.startswith("scale")}
    classes = random_classes(4, 3, features)
    belief, sample = belief_in(setting_of(prior, features, 7)), sample_of(*classes, copies=100)
    linear = midway(np.r_[1.0, -0.3, 0.5, np.zeros(features - 3)], *classes, copies=100)

    def covariance(*arguments):
        return belief.risk_covariance(*arguments, np.array([[0, 1], [3, 0.5]])).reshape(4, -1)

    def means(*arguments):
        return belief.confusion(*arguments).errors

    for moments in (means, covariance):
        exact, sampled = moments(sample, linear), moments(sample, Opaque(linear))
        for values, expected in zip(sampled, exact[:, 0], strict=True):
            assert_mean(values, expected)


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_draws_have_the_posterior_mean_and_rms(covariance, shared):
    classes = random_classes(4, 3, 3)
    prior = proper_prior(covariance, shared, 3, c={"beta": [2, 1]})
    belief, sample = belief_in(setting_of(prior, 3, 7)), sample_of(*classes)
    linear = midway(np.array([1.0, -0.3, 0.5]), *classes)
    mean, rms = belief.expected_error(sample, linear)[0], belief.conditional_rms(sample, linear)[0]
    for classifiers, count in ((linear, 100_000), (Opaque(linear), 400)):
        (draws,) = belief.draw_errors(sample, classifiers, count)
        assert_mean(draws, mean)
        assert_mean((draws - mean) ** 2, rms**2)


@pytest.mark.parametrize(("alpha", "n"), [(1, 12), (0.05, 3), (1e-12, 0)])
@pytest.mark.parametrize("rule", [{"kind": "histogram", "ties": "random"}, "majority"])
def test_draws_on_bins_have_the_posterior_mean_and_rms(alpha, n, rule):
    model = {"kind": "dirichlet", "bins": 6, "alpha": alpha, "c": {"beta": [2, 3]}}
    rule = rule if n else "obc"
    spec = {"name": "draws", "trials": 1, "model": model, "sample": {"n": n}, "rules": [rule]}
    (cell,) = prepare(spec).cells
    _, sample = cell.draw(range(3))
    belief, classifiers = belief_in(cell.setting), cell.rules[0].fit(sample.whole(), cell.setting)
    for draws, mean, rms in zip(
        belief.draw_errors(sample, classifiers, 20_000),
        belief.expected_error(sample, classifiers),
        belief.conditional_rms(sample, classifiers),
        strict=True,
    ):
        assert_mean(draws, mean)
        assert_mean((draws - mean) ** 2, rms**2)


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_selected_features_count_like_zero_weights_on_the_others(covariance, shared):
    classes = random_classes(5, 6, 6)
    belief = belief_in(setting_of(proper_prior(covariance, shared, 6), 6, 11))
    whole = midway(np.array([0, -0.4, 0, 0, 1, 0]), *classes)
    selected = np.array([[[4, 1]]])
    narrow = Mapped(LinearClassifiers(whole.weights[..., [4, 1]], whole.offset), Columns(selected))
    sample = sample_of(*classes)
    for quantity in (belief.expected_error, belief.conditional_rms):
        assert quantity(sample, narrow) == pytest.approx(quantity(sample, whole), abs=1e-12)
