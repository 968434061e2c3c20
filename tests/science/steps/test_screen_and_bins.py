"""The screen, the calibrated prior and the binned rule, as a spec uses them."""

import numpy as np
import pytest
from scipy import stats

from simlab.errors import InputError
from simlab.science.core.splits import Bootstrap
from simlab.science.methods import Rule
from simlab.science.numerics.shapiro_wilk import shapiro_wilk
from simlab.science.priors.calibrated import Calibration
from simlab.science.steps.selection import ShapiroWilk
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.priors.cases import fit, sample_of, setting_of

SELECT = {"kind": "ttest", "features": 5}


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 25, 300])
def test_shapiro_wilk_is_scipys(n):
    points = np.random.default_rng(n).gamma(np.geomspace(1, 100, 12), size=(n, 12))
    expected = [stats.shapiro(column).pvalue for column in points.T]
    assert shapiro_wilk(points) == pytest.approx(expected, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("count", [2, 35])
def test_the_screen_ranks_each_resample_by_its_own_points(count):
    random = np.random.default_rng(0)
    x = random.normal(size=(50, 40)) + np.outer(np.arange(50) >= 25, np.linspace(3, 0, 40))
    x[:, :25] = np.exp(x[:, :25])
    sample = sample_of(x[:25], x[25:])
    training = Bootstrap(3, stratify=False).training_sets(sample, range(3))
    chosen = ShapiroWilk(features=count).choose(training, None, None)[0]
    for weights, found in zip(training.weights[0].T, chosen, strict=True):
        halves = [(x[:25], weights[:25]), (x[25:], weights[25:])]
        t = stats.ttest_ind(*(np.repeat(half, w, axis=0) for half, w in halves)).statistic
        p = np.minimum(*(stats.shapiro(half[w > 0], axis=0).pvalue for half, w in halves))
        assert found.tolist() == np.lexsort([-abs(t), p < 0.025])[:count].tolist()


def test_calibration_recovers_the_prior_from_the_discarded_features():
    random, nu, dof, scale, size, found = np.random.default_rng(0), 8, 6, 20, 2000, []
    for _ in range(40):
        deviations = np.sqrt(scale / random.chisquare(dof, size))
        baselines = random.normal(0, 50, size)
        classes = [
            baselines + deviations * random.normal(random.normal(0, nu**-0.5, size), 1, (n, size))
            for n in (8, 14)
        ]
        fitted = Calibration.of(sample_of(*classes).whole(), selected=200)
        found.append([1 / fitted.nu.item(), fitted.dof.item(), fitted.scale.item()])
    for values, expected in zip(np.transpose(found), [1 / nu, dof, scale], strict=True):
        assert_mean(values, expected)


def test_a_calibrated_rule_is_that_of_the_prior_that_each_resample_finds():
    random = np.random.default_rng(1)
    x = random.normal(size=(30, 60)) * random.gamma(4, size=60)
    x[15:] += random.normal(0, 3, 60)
    training = Bootstrap(2, stratify=True).training_sets(sample_of(x[:15], x[15:]), range(2))
    rule, setting = {"kind": "plug_in", "select": SELECT}, setting_of("calibrated", 60, 30)
    together = Rule.parse(rule).fit(training, setting).classifiers
    for index, weights in enumerate(training.weights[0].T):
        alone = sample_of(*np.split(np.repeat(x, weights, axis=0), 2))
        found = Calibration.of(alone.whole(), 5)
        prior = {"kind": "normal_wishart", "shared": True, "mean": found.centres[0, 0].tolist()}
        prior |= {
            "nu": found.nu.item(),
            "kappa": found.dof.item() + 59,
            "scale": found.scale.item(),
        }
        expected = fit(rule, alone, setting_of(prior, 60, 30)).classifiers
        assert together.weights[index] == pytest.approx(expected.weights[0])


def test_the_calibrated_estimate_allows_for_selection():
    spec = {
        "model": {"kind": "normal_wishart", "features": 500, "covariance": "known", "nu": 20},
        "sample": {"n": 40},
        "prior": "calibrated",
        "rules": [{"kind": "lda", "select": SELECT}, {"kind": "obc", "select": SELECT}],
        "estimators": ["bayes", "resub"],
    }
    results = simulate_in_memory(spec, 100)
    for true, (bayes, resub) in zip(results["true_error"], results["estimated_error"], strict=True):
        assert_mean(bayes - true, 0)
        assert np.mean(true - resub) > 0.1


def test_a_binned_rule_on_one_feature_errs_as_the_normal_tail():
    model = {"kind": "gaussian", "features": 10, "informative": 1, "mean1": 2}
    rule = {"kind": "binned", "cuts": [1], "select": {"kind": "ttest", "features": 1}}
    results = simulate_in_memory({"model": model, "sample": {"n": 80}, "rules": [rule]}, 30)
    assert_mean(results["true_error"][0], stats.norm.cdf(-1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "calibrated"}, "can be a `prior` but not a `model`"),
        ({"rules": ["binned"]}, "30 features of 2 levels make more than the limit"),
        ({"rules": [{"kind": "binned", "cuts": [1, 0]}]}, "cuts: must be in rising order"),
        ({"rules": [{"kind": "binned", "select": SELECT, "base": "lda"}]}, "base: `lda` needs"),
    ],
)
def test_bad_specs(change, message):
    model = {"kind": "gaussian", "features": 30, "mean1": 1}
    with pytest.raises(InputError, match=message):
        prepare({"model": model, "sample": {"n": 20}, "rules": ["lda"], **change})
