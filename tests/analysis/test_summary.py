import numpy as np
import pytest
import xarray as xr
from scipy import stats

import simlab
from simlab.variables import METRICS
from tests.helpers import reference, simulate_in_memory


def result(trials=600, seed=0):
    rng = np.random.default_rng(seed)
    true = rng.beta(2, 6, (3, 2, trials)).astype("f4")
    estimated = (0.5 * true[:, :, None] + rng.beta(1, 9, (3, 2, 2, trials))).astype("f4")
    return xr.Dataset(
        {
            "true_error": (("n", "rule", "trial"), true),
            "estimated_error": (("n", "rule", "estimator", "trial"), estimated),
            "optimal_error": (("n", "trial"), true.min(axis=1)),
            "done": (("n", "trial"), np.ones((3, trials), bool)),
        },
        {"n": [5, 10, 20], "rule": ["a", "b"], "estimator": ["x", "y"]},
    )


def plain_metrics(true, estimated):
    true, estimated = true.astype(float), estimated.astype(float)
    line = stats.linregress(estimated, true)
    return {
        "true_mean": true.mean(),
        "true_variance": true.var(),
        "estimate_mean": estimated.mean(),
        "estimate_variance": estimated.var(),
        "bias": np.mean(estimated - true),
        "deviation_variance": np.var(estimated - true),
        "rms": np.sqrt(np.mean((estimated - true) ** 2)),
        "correlation": line.rvalue,
        "slope": line.slope,
        "intercept": line.intercept,
    }


def assert_same(first, second):
    xr.testing.assert_allclose(first, second, rtol=1e-9)


def test_metrics_and_standard_errors_match_numpy_and_the_jackknife():
    cell = result().sel(n=10, rule="b", estimator="x")
    summary = simlab.summarize(result()).sel(n=10, rule="b", estimator="x")
    pair = np.array([cell.true_error, cell.estimated_error])
    leave_outs = [plain_metrics(*np.delete(pair, i, axis=1)) for i in range(600)]
    for name, value in plain_metrics(*pair).items():
        assert summary[name] == pytest.approx(value, rel=1e-10)
        jackknife = np.std([each[name] for each in leave_outs]) * np.sqrt(599)
        assert summary[f"{name}_se"] == pytest.approx(jackknife, rel=0.03)
    assert summary.optimal_error_mean == pytest.approx(cell.optimal_error.astype(float).mean())
    counts = "trials", "failed", "true_failed", "optimal_error_failed"
    assert set(summary) == {*METRICS, *(f"{name}_se" for name in METRICS), *counts}


@pytest.mark.parametrize("shared", [1, 7])
def test_chunks_order_and_selection_change_nothing(shared, monkeypatch):
    whole = result()
    if shared > 1:
        whole = whole.assign_coords(distribution=("trial", np.arange(600) // shared))
    expected = simlab.summarize(whole)
    monkeypatch.setattr("simlab.analysis.pieces._PIECE_VALUES", 64)
    assert_same(simlab.summarize(whole.chunk(trial=(1, 450, 149), n=2)), expected)
    shuffled = whole.isel(trial=np.random.default_rng(0).permutation(600))
    assert_same(simlab.summarize(shuffled.transpose("trial", "estimator", ...)), expected)
    for selection in (
        {"n": 10},
        {"rule": "a", "n": [5, 20]},
        {"estimator": "y", "rule": "b", "n": 5},
    ):
        assert_same(simlab.summarize(whole.sel(selection)), expected.sel(selection))


def test_a_failed_trial_is_counted_and_an_unfinished_one_is_not():
    whole = result()
    whole.estimated_error[0, 0, 0, 0] = np.nan
    whole.done[1, 500:] = False
    whole.true_error[1, :, 500:] = np.nan
    summary = simlab.summarize(whole)
    assert summary.trials.values.tolist() == [600, 500, 600]
    assert summary.failed.sum() == summary.failed[0, 0, 0] == 1
    rest = simlab.summarize(result().isel(trial=slice(1, None)))
    assert_same(
        summary[["rms", "rms_se"]].isel(n=0, rule=0, estimator=0),
        rest[["rms", "rms_se"]].isel(n=0, rule=0, estimator=0),
    )
    assert_same(summary.sel(n=10), simlab.summarize(result().isel(trial=slice(500))).sel(n=10))


def test_masked_trials_are_not_failures():
    whole = result()
    summary = simlab.summarize(whole.where(whole.optimal_error < 0.2))
    assert_same(
        summary.true_mean,
        whole.true_error.astype(float).where(whole.optimal_error < 0.2).mean("trial"),
    )
    assert not summary.failed.any()


def test_constants_and_tiny_spreads_keep_their_precision():
    whole = result(trials=50_000)
    whole["true_error"] = xr.full_like(whole.true_error, 0.3)
    whole["estimated_error"] = 0.3 + 1e-6 * whole.estimated_error
    summary = simlab.summarize(whole)
    assert not summary.true_variance.any()
    assert not summary.true_mean_se.any()
    assert summary.correlation.isnull().all()
    expected = whole.estimated_error.astype(float).var("trial")
    np.testing.assert_allclose(summary.estimate_variance, expected, rtol=1e-9)


def test_one_trial_or_none_has_no_standard_error():
    assert simlab.summarize(result(trials=1)).true_mean_se.isnull().all()
    assert simlab.summarize(result(trials=0)).true_mean.isnull().all()


def replicates(spec, runs, trials):
    results = simulate_in_memory(spec, runs * trials)
    true, estimated = (
        results[name].reshape(runs, trials) for name in ("true_error", "estimated_error")
    )
    dataset = xr.Dataset(
        {"true_error": (("run", "trial"), true), "estimated_error": (("run", "trial"), estimated)}
    )
    if shared := spec.get("samples_per_distribution"):
        dataset = dataset.assign_coords(distribution=("trial", np.arange(trials) // shared))
    return dataset


def coverage(summary, name, exact):
    return float((abs(summary[name] - exact) < 1.96 * summary[f"{name}_se"]).mean())


NOMINAL = pytest.approx(0.95, abs=4 * np.sqrt(0.95 * 0.05 / 1000))


def test_standard_errors_cover_the_exact_values_at_their_nominal_rate():
    case = reference("discrete")["zipf_moments"]["cases"][1]
    spec = {
        "model": {"kind": "zipf", "bins": case["bins"], "alpha": case["alpha"]},
        "sample": {"n": case["n"], "scheme": case["scheme"]},
        "rules": ["histogram"],
        "estimators": ["loo"],
    }
    summary = simlab.summarize(replicates(spec, 1000, 2000))
    exact = {name: case[name] for name in ("true_mean", "true_variance")} | case["loo"]
    exact |= {f"estimate_{name}": exact.pop(name) for name in ("mean", "variance")}
    exact["slope"] = (
        exact["correlation"] * (exact["true_variance"] / exact["estimate_variance"]) ** 0.5
    )
    exact["intercept"] = exact["true_mean"] - exact["slope"] * exact["estimate_mean"]
    for name, value in exact.items():
        assert coverage(summary, name, value) == NOMINAL, name


def test_standard_errors_allow_for_shared_distributions():
    case = reference("discrete")["uniform_priors"]["cases"][5]
    spec = {
        "model": {"kind": "dirichlet", "bins": case["bins"], "c": {"beta": [1, 1]}},
        "sample": {"n": case["n"]},
        "rules": ["obc"],
        "estimators": ["bayes"],
        "samples_per_distribution": 10,
    }
    dataset = replicates(spec, 1000, 2000)
    summary = simlab.summarize(dataset)
    assert coverage(summary, "true_mean", case["obc"]) == NOMINAL
    assert coverage(summary, "bias", 0) == NOMINAL
    assert coverage(summary, "slope", 1) == NOMINAL
    naive = simlab.summarize(dataset.drop_vars("distribution"))
    assert coverage(naive, "true_mean", case["obc"]) < 0.7
