"""Simulated values against exact ones."""

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab.kinds import Bayes, Loo, Resub
from simlab.science.core.bins import BinCounts, CountedSample
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import belief_in
from simlab.spec.study import prepare
from tests.helpers import assert_mean, reference, simulate_in_memory

EXACT = reference("discrete")
UNIFORM = {"kind": "dirichlet", "c": {"beta": [1, 1]}}


def summary_of(spec, trials):
    results = simulate_in_memory(spec, trials)
    return simlab.summarize(
        xr.Dataset(
            {
                "true_error": ("trial", results["true_error"][0]),
                "estimated_error": (("estimator", "trial"), results["estimated_error"][0]),
            },
            {"estimator": spec["estimators"]},
        )
    )


def assert_metric(summary, name, expected, reference_se=0.0):
    assert abs(summary[name] - expected) <= 4 * np.hypot(summary[f"{name}_se"], reference_se), name


@pytest.mark.parametrize("case", EXACT["uniform_priors"]["cases"], ids=str)
def test_uniform_priors(case):
    spec = {
        "model": UNIFORM | {"bins": case["bins"]},
        "sample": {"n": case["n"]},
        "rules": ["histogram", "obc"],
        "estimators": ["bayes"],
    }
    results = simulate_in_memory(spec, 100_000)
    for index, rule in enumerate(spec["rules"]):
        assert_mean(results["true_error"][index], case[rule])
        assert_mean(results["estimated_error"][index, 0], case[rule])


@pytest.mark.parametrize("case", EXACT["zipf_moments"]["cases"], ids=lambda case: str(case)[:40])
def test_zipf_moments(case):
    model = {key: case[key] for key in ("bins", "alpha", "bayes_error") if key in case}
    spec = {
        "model": {"kind": "zipf", **model},
        "sample": {"n": case["n"], "scheme": case["scheme"]},
        "rules": ["histogram"],
        "estimators": ["resub", "loo"],
    }
    summary = summary_of(spec, 200_000)
    for name in ("true_mean", "true_variance"):
        assert_metric(summary, name, case[name])
    for estimator in spec["estimators"]:
        for name, value in case[estimator].items():
            metric = f"estimate_{name}" if name in ("mean", "variance") else name
            assert_metric(summary.sel(estimator=estimator), metric, value)


@pytest.mark.parametrize("case", EXACT["hughes"]["cases"], ids=str)
def test_hughes(case):
    bins = case["bins"]
    spec = {
        "model": {"kind": "dirichlet", "bins": bins},
        "sample": {"n": case["n"], "scheme": "stratified"},
        "rules": ["histogram", "max_mean_accuracy"],
    }
    results = simulate_in_memory(spec, 40_000)
    assert_mean(1 - results["true_error"][0], case["accuracy"])
    assert (results["true_error"][0] == results["true_error"][1]).all()
    assert_mean(1 - results["optimal_error"], (3 * bins - 2) / (4 * bins - 2))


@pytest.mark.parametrize("case", EXACT["bagging"]["cases"], ids=lambda case: case["n"])
def test_bagging(case):
    counts = EXACT["bagging"]
    bagged = [{"kind": "bagging", "name": m, "members": int(m)} for m in case["bagging"]]
    spec = {
        "model": {"kind": "discrete", "p": counts["class0_counts"], "q": counts["class1_counts"]},
        "sample": {"n": case["n"]},
        "rules": ["histogram", *bagged],
    }
    errors = simulate_in_memory(spec, 20_000)["true_error"]
    for values, expected in zip(
        errors, [case["histogram"], *case["bagging"].values()], strict=True
    ):
        assert_mean(values, expected)


def test_one_sample():
    case = EXACT["one_sample"]
    spec = {"model": UNIFORM | {"bins": 8}, "sample": {"n": 40}, "rules": ["histogram"]}
    (cell,) = prepare(spec).cells
    counts = BinCounts(np.array([case["U"], case["V"]], np.int16)[..., None])
    sample = CountedSample(counts, 40, Streams.at("", np.arange(1)))
    trained = Trained(cell.rules[0], sample, cell.setting)
    for estimator in (Resub(), Loo(), Bayes()):
        assert estimator.estimate(trained) == pytest.approx([case[estimator.kind]], abs=1e-10)
    rms = belief_in(cell.setting).conditional_rms(sample, trained.classifiers)
    assert rms == pytest.approx([case["conditional_rms"]], abs=1e-10)


FIG_3 = {
    "model": {
        "kind": "dirichlet",
        "alpha0": [(2 * 16 - 2 * i + 1) / 16 for i in range(1, 17)],
        "alpha1": [(2 * i - 1) / 16 for i in range(1, 17)],
    },
    "sample": {"n": 30},
    "rules": ["histogram"],
    "estimators": ["bayes", "loo"],
}


def test_figure_3():
    summary = summary_of(FIG_3, 200_000)
    assert_metric(summary, "true_mean", 0.2497, 0.0002)
    assert_metric(summary.sel(estimator="bayes"), "rms", 0.0518, 0.0002)
    assert_metric(summary.sel(estimator="loo"), "rms", 0.1105, 0.0002)


@pytest.mark.parametrize("sample", [{"n": 9}, {"n": 9, "scheme": "stratified", "n0": 7}, {"n": 0}])
def test_with_the_right_prior_the_conditional_mse_averages_to_the_mse(sample):
    model = {"kind": "dirichlet", "bins": 4, "alpha0": 0.5, "c": {"beta": [2, 3]}}
    spec = {"model": model, "sample": sample, "rules": ["obc"], "estimators": ["bayes"]}
    results = simulate_in_memory(spec | {"record": ["conditional_rms"]}, 100_000)
    deviation = results["estimated_error"][0, 0] - results["true_error"][0]
    assert_mean(deviation, 0)
    assert_mean(deviation**2 - results["conditional_rms"][0] ** 2, 0)


def test_a_wrong_prior_shares_samples_with_the_right_one_and_does_worse():
    wrong = {"kind": "dirichlet", "alpha0": FIG_3["model"]["alpha1"], "alpha1": 3}
    rules = ["obc", {"kind": "obc", "name": "misled", "prior": wrong}]
    right, misled = simulate_in_memory(FIG_3 | {"rules": rules}, 5000)["true_error"]
    believed = simulate_in_memory(FIG_3 | {"rules": ["obc"], "prior": wrong}, 5000)["true_error"]
    assert (believed[0] == misled).all()
    assert np.mean(misled - right) > 4 * np.std(misled - right) / 5000**0.5


@pytest.mark.parametrize("bins", [2, 8])
def test_resampling_estimates_the_error_of_a_smaller_sample(bins):
    (case,) = (c for c in EXACT["uniform_priors"]["cases"] if (c["bins"], c["n"]) == (bins, 20))
    spec = {
        "model": UNIFORM | {"bins": bins},
        "sample": {"n": 30},
        "rules": ["histogram", "obc"],
        "estimators": [{"kind": "cv", "folds": 3}, {"kind": "holdout", "test_fraction": 1 / 3}],
        "record": ["holdout_true_error"],
    }
    results = simulate_in_memory(spec, 100_000)
    for index, rule in enumerate(spec["rules"]):
        cv, holdout = results["estimated_error"][index]
        tested = results["holdout_true_error"][index]
        for values in (cv, holdout, tested):
            assert_mean(values, case[rule])
        assert_mean((holdout - tested) ** 2 - tested * (1 - tested) / 10, 0)


def test_random_ties_average_the_two_fixed_choices():
    rules = [{"kind": "histogram", "name": str(ties), "ties": ties} for ties in (0, 1, "random")]
    spec = {"model": {"kind": "zipf", "bins": 8, "alpha": 1, "c": 0.7}, "sample": {"n": 6}}
    to0, to1, tossed = simulate_in_memory(spec | {"rules": rules}, 50_000)["true_error"]
    assert_mean(tossed - (to0 + to1) / 2, 0)
    assert np.std(tossed - (to0 + to1) / 2) > 0.01


@pytest.mark.parametrize("scheme", ["full", "stratified"])
def test_zipf_reaches_the_error_that_is_asked_for(scheme):
    spec = {"sample": {"n": 15, "scheme": scheme}, "rules": ["histogram"]}
    zipf = {"kind": "zipf", "bins": 7, "c": 0.4}
    results = simulate_in_memory(spec | {"model": zipf | {"expected_error": 0.25}}, 50_000)
    assert_mean(results["true_error"][0], 0.25)
    results = simulate_in_memory(spec | {"model": zipf | {"bayes_error": 0.25}}, 1)
    assert results["optimal_error"] == pytest.approx([0.25], abs=1e-12)


def test_recorded_variables():
    spec = {
        "model": {"kind": "dirichlet", "bins": 3, "c": {"beta": [2, 6]}},
        "sample": {"n": 12},
        "rules": ["obc"],
        "samples_per_distribution": 2,
        "record": ["class0_error", "class1_error", "drawn_c", "drawn_n0"],
    }
    results = simulate_in_memory(spec, 40_000)
    c = results["drawn_c"]
    mixed = c * results["class0_error"] + (1 - c) * results["class1_error"]
    np.testing.assert_allclose(mixed, results["true_error"])
    assert (c[::2] == c[1::2]).all()
    assert_mean(c[::2], 0.25)
    assert_mean((results["drawn_n0"] - 12 * c) ** 2 - 12 * c * (1 - c), 0)


@pytest.mark.parametrize(
    ("n", "fraction", "n0"), [(5, 0.5, 3), (90, 0.35, 32), (20_000, 0.9, 18_000)]
)
def test_stratified_class_sizes_round_half_up(n, fraction, n0):
    spec = {
        "model": {"kind": "discrete", "p": [1, 0], "q": [0, 1], "c": fraction},
        "sample": {"n": n, "scheme": "stratified"},
        "rules": ["majority", "jackknife"],
        "estimators": ["resub"],
        "record": ["drawn_n0"],
    }
    results = simulate_in_memory(spec, 2)
    assert results["drawn_n0"].tolist() == [n0, n0]
    assert results["estimated_error"][:, 0, 0].tolist() == [min(n0, n - n0) / n, 0]
