"""What must hold when the distributions are drawn from the analyst's prior."""

import numpy as np
import pytest
from scipy import stats

from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.priors.cases import STRUCTURES, proper_prior

pytestmark = pytest.mark.slow

LINEAR = {"kind": "obc", "linear": True, "name": "linear"}
SELECTING = LINEAR | {"name": "selecting", "select": {"kind": "ttest", "features": 1}}


def study(model, n, rules, **more):
    spec = {"name": "right_prior", "seed": 5, "trials": 1, "model": model, "sample": {"n": n}}
    return spec | {"rules": rules, "estimators": ["bayes"], "record": ["conditional_rms"]} | more


def assert_calibrated(results):
    for true, (estimate,), rms in zip(
        results["true_error"], results["estimated_error"], results["conditional_rms"], strict=True
    ):
        assert_mean(estimate - true, 0)
        assert_mean((estimate - true) ** 2 - rms**2, 0)


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_bayes_is_unbiased_and_knows_its_mse_for_linear_classifiers(covariance, shared):
    model = proper_prior(covariance, shared, 3, c={"beta": [3, 2]})
    assert_calibrated(simulate_in_memory(study(model, 8, [LINEAR, SELECTING]), 10_000))


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_bayes_is_unbiased_and_knows_its_mse_by_sampling(covariance, shared):
    model = proper_prior(covariance, shared, 2, test_points=1000)
    results = simulate_in_memory(study(model, 5, ["obc"]), 500)
    # The estimate, and perhaps the true error, carry the noise of their test points.
    (true,), ((estimate,),) = results["true_error"], results["estimated_error"]
    noise = np.mean(estimate * (1 - estimate)) / 1000
    assert_mean(estimate - true, 0)
    assert_mean((estimate - true) ** 2 - results["conditional_rms"][0] ** 2, noise, noise / 4)


@pytest.mark.parametrize("covariance", ["scaled_identity", "general"])
def test_states_follow_the_prior(covariance):
    model = proper_prior(covariance, False, 3)
    truth, _ = prepare(study(model, 0, ["obc"])).cells[0].draw(range(5000))
    scale, kappa = np.array(model["scale0"]), model["kappa0"]
    if covariance == "general":
        direction = np.array([1.0, -2.0, 0.5])
        variances = direction @ truth.classes[0].blocks @ direction
        law = stats.invgamma((kappa - 2) / 2, scale=direction @ scale @ direction / 2)
    else:
        direction, variances = np.array([0.0, 1.0, 0.0]), truth.classes[0].blocks[:, 0, 0]
        law = stats.invgamma((kappa + 4) * 3 / 2 - 1, scale=np.trace(scale) / 2)
    assert stats.kstest(variances, law.cdf).pvalue > 1e-3
    standard = truth.classes[0].means @ direction / np.sqrt(variances / model["nu0"])
    assert stats.kstest(standard, "norm").pvalue > 1e-3


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_a_huge_sample_reaches_the_bayes_error(covariance, shared):
    spec = study(proper_prior(covariance, shared, 2), 5000, ["plug_in"], estimators=[])
    results = simulate_in_memory(spec | {"record": ["optimal_error"]}, 40)
    assert results["true_error"][0] == pytest.approx(results["optimal_error"], abs=4e-3)


def test_samples_can_share_a_state():
    spec = study(proper_prior("general", False, 2), 4, ["obc"], samples_per_distribution=3)
    truth, sample = prepare(spec).cells[0].draw(range(4))
    assert (truth.classes[1].means[0] == truth.classes[1].means[2]).all()
    assert (truth.classes[1].means[0] != truth.classes[1].means[3]).all()
    assert (sample.features[0] != sample.features[2]).all()


@pytest.mark.parametrize(("covariance", "shared"), STRUCTURES)
def test_a_trial_does_not_depend_on_its_batch(covariance, shared):
    model = proper_prior(covariance, shared, 9, test_points=400)
    spec = study(model, 10, ["obc", "plug_in", LINEAR, SELECTING], estimators=["bayes", "loo"])
    together, alone = simulate_in_memory(spec, 12), simulate_in_memory(spec, 1, first=7)
    for variable, values in alone.items():
        assert (together[variable][..., 7:8] == values).all(), variable


@pytest.mark.parametrize("n", [0, 6])
def test_a_barely_proper_prior_gives_numbers(n):
    model = {"kind": "normal_wishart", "features": 2, "nu": 1, "kappa": 1.05, "scale": 1}
    spec = study(model | {"test_points": 200}, n, ["obc", "plug_in", LINEAR])
    for variable, values in simulate_in_memory(spec, 100).items():
        assert ((values >= 0) & (values <= 1)).all(), variable
