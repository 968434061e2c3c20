"""Exact results against the reference values, closed forms and simulation."""

import json
from math import comb

import numpy as np
import pytest

import simlab
from simlab import hughes
from simlab.variables import METRICS
from tests.helpers import cli, reference

pytestmark = pytest.mark.slow

REFERENCE = reference("discrete")


def zipf(bins, n, scheme="full", rules=("histogram",), estimators=("resub", "loo"), **model):
    return {
        "model": {"kind": "zipf", "bins": bins, **(model or {"alpha": 2**0.5})},
        "sample": {"n": n, "scheme": scheme},
        "rules": list(rules),
        "estimators": list(estimators),
    }


def test_figure_5():
    summary = simlab.exact("obc_vs_histogram", means_only=True)
    for case in REFERENCE["uniform_priors"]["cases"]:
        found = summary.true_mean.sel(bins=case["bins"], n=case["n"]).values
        assert found == pytest.approx([case["histogram"], case["obc"]], abs=1e-9)
    assert abs(summary.bias.sel(estimator="bayes")).max() < 1e-12


@pytest.mark.parametrize("case", REFERENCE["zipf_moments"]["cases"])
def test_zipf_moments(case):
    difficulty = {key: case[key] for key in ("alpha", "bayes_error") if key in case}
    summary = simlab.exact(zipf(case["bins"], case["n"], case["scheme"], **difficulty))
    for name in ("true_mean", "true_variance"):
        assert summary[name].item() == pytest.approx(case[name], abs=1e-9)
    for estimator in ("resub", "loo"):
        for key, value in case[estimator].items():
            name = key if key in METRICS else f"estimate_{key}"
            assert summary[name].sel(estimator=estimator).item() == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("case", REFERENCE["bagging"]["cases"])
def test_bagging(case):
    p, q = (REFERENCE["bagging"][f"class{k}_counts"] for k in (0, 1))
    rules = [{"kind": "bagging", "members": int(m), "name": m} for m in case["bagging"]]
    model = {"kind": "discrete", "p": p, "q": q}
    summary = simlab.exact({"model": model, "sample": {"n": case["n"]}, "rules": rules})
    assert summary.true_mean.values == pytest.approx(list(case["bagging"].values()), abs=1e-9)
    assert summary.true_variance.isnull().all()


@pytest.mark.parametrize("case", REFERENCE["hughes"]["cases"])
def test_hughes_mean_accuracy(case):
    assert hughes.mean_accuracy(case["n"], case["bins"]) == pytest.approx(
        case["accuracy"], abs=1e-9
    )


@pytest.mark.parametrize("b", [1, 2, 7, 2**10, 2**20])
def test_hughes_closed_forms(b):
    excess = hughes.mean_accuracy(2, b) - 0.5
    assert excess == pytest.approx((b - 1) / (2 * b * (b + 1)), abs=1e-13)
    assert hughes.mean_bayes_accuracy(b) == pytest.approx((3 * b - 2) / (4 * b - 2), abs=1e-10)


def test_the_mean_bayes_accuracy_has_its_limit():
    assert hughes.mean_bayes_accuracy(2**20, 0.2) == pytest.approx(1 - 0.2 * 0.8, abs=1e-6)


def test_the_optimal_bins_are_the_peak_of_the_curve():
    curve = [hughes.mean_accuracy(20, bins) for bins in range(1, 60)]
    assert hughes.optimal_bins(20) == 1 + np.argmax(curve) > 1
    assert hughes.optimal_bins(2) == 2  # (b − 1)/(b(b + 1)) is 1/6 at both 2 and 3


@pytest.mark.parametrize("n", [3, 9, 51])
def test_the_jackknife_at_odd_n_has_closed_form_extremes(n):
    """It differs only where one bin holds every point, class 1 leading by one."""
    u, v = n // 2, n // 2 + 1
    a, b = u / (u + 1) / 2, v / (v + 1) / 2
    found = hughes.jackknife_deficit(n, 4)
    assert found.worst_deficit == pytest.approx(comb(n, u) * (0.5 - a) * a**u / 2**v, rel=1e-7)
    assert found.best_gain == pytest.approx(comb(n, u) * (0.5 - b) * b**v / 2**u, rel=1e-7)


@pytest.mark.parametrize(("n", "c"), [(2, 0.5), (4, 0.5), (6, 0.4)])
def test_distributions_stay_within_the_jackknifes_extremes(n, c):
    weights = np.random.default_rng(n).dirichlet([0.3] * 3, (150, 2)).tolist()
    models = {
        str(i): {"kind": "discrete", "p": p, "q": q, "c": c} for i, (p, q) in enumerate(weights)
    }
    spec = {"sweep": {"model": models}, "model": "$model", "sample": {"n": n}}
    errors = simlab.exact(spec | {"rules": ["histogram", "jackknife"]}, means_only=True).true_mean
    deficits, found = errors.diff("rule"), hughes.jackknife_deficit(n, 3, c)
    assert 0.5 * found.worst_deficit < deficits.max() <= found.worst_deficit
    assert -found.best_gain <= deficits.min() < 0


@pytest.mark.parametrize("scheme", ["full", "stratified"])
@pytest.mark.parametrize(
    "model",
    [
        {"kind": "zipf", "bins": 12, "alpha": 1.0, "c": 0.4},
        {"kind": "dirichlet", "bins": 5, "alpha0": [1, 2, 3, 0.5, 1], "c": 0.3},
    ],
)
def test_simulation_agrees(tmp_path, model, scheme):
    rules = ["obc", "jackknife", {"kind": "histogram", "ties": "random"}]
    spec = zipf(0, 23, scheme, rules, ["resub", "loo", "bayes"]) | {"model": model}
    exact = simlab.exact(spec)
    simulated = simlab.summarize(simlab.run(spec, tmp_path / "s.zarr", trials=40_000))
    assert set(exact) ^ set(simulated) == {
        "true_variance_approx",
        "true_failed",
        "true_median",
        "true_median_se",
        "optimal_error_failed",
    }
    for name in METRICS.keys() - {"true_median"}:
        assert exact[name].dims == simulated[name].dims
        assert exact[name].dtype == np.float64
        gap = abs(exact[name] - simulated[name])
        assert (gap <= 4 * simulated[f"{name}_se"] + 1e-7).all(), name


def test_a_large_problem_keeps_its_accuracy():
    """Under full sampling loo is unbiased for n − 1, and with no signal the true error is ½."""
    at_500, at_499 = (simlab.exact(zipf(256, n)) for n in (500, 499))
    loo = at_500.estimate_mean.sel(estimator="loo").item()
    assert loo == pytest.approx(at_499.true_mean.item(), abs=1e-12)
    noise = simlab.exact(zipf(256, 500, "stratified", alpha=0))
    assert (noise.true_mean.item(), noise.true_variance.item()) == pytest.approx(
        (0.5, 0), abs=1e-12
    )


def test_the_joint_law_has_the_moments():
    spec = zipf(8, 20, "stratified", bayes_error=0.2)
    summary = simlab.exact(spec)
    for estimator, law in simlab.exact_joint(spec).groupby("estimator"):
        assert law.probability.sum() == pytest.approx(1, abs=1e-12)
        square = law.probability @ (law.estimated_error - law.true_error) ** 2
        assert square**0.5 == pytest.approx(summary.rms.sel(estimator=estimator).item(), abs=1e-11)


def test_all_estimators_means_those_with_an_exact_route():
    summary = simlab.exact(zipf(4, 10) | {"estimators": "all"})
    assert summary.estimator.values.tolist() == ["bayes", "loo", "plug_in", "resub"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("estimators=[{kind: cv, folds: 2}]", "only with `repeats: all`"),
        ("estimators=[holdout]", "`holdout` has no exact route"),
        ("rules=[{kind: bagging, base: obc}]", "`bagging` of this base has no exact route"),
        ("sweep.n=[900000]", "limit"),
    ],
)
def test_what_has_no_route_points_to_simulation(setting, message):
    outcome = cli("exact", "obc_vs_histogram", "--set", setting)
    assert outcome.status == 2
    assert message in outcome.err
    assert "`simlab run`" in outcome.err


def test_a_continuous_model_and_a_huge_joint_law_are_refused():
    with pytest.raises(simlab.InputError, match=r"`gaussian` is not .* on bins"):
        simlab.exact("loo_rms_vs_bayes_error")
    with pytest.raises(simlab.InputError, match="limit"):
        simlab.exact_joint(zipf(64, 100))


def test_all_splits_need_the_histogram_rule():
    with pytest.raises(simlab.InputError, match=r"resamples: `all` .* not for `obc`"):
        simlab.exact(zipf(4, 10, rules=["obc"], estimators=[{"kind": "boot0", "resamples": "all"}]))


def test_the_command(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text(json.dumps(zipf(4, 20, "stratified")))
    resub, _ = json.loads(cli("exact", spec, "--format", "json").out)
    assert resub["rms"] == pytest.approx(0.097749041)
    assert "0.0977" in cli("exact", spec).out
    law = json.loads(cli("exact", spec, "--joint", "--format", "json").out)
    assert sum(row["probability"] for row in law) == pytest.approx(2)


def test_a_table_tells_close_labels_apart():
    settings = "--set", "sweep.bayes_error=[0.10001, 0.10002]", "--set", "sweep.n=[20]"
    assert "0.10002" in cli("exact", "zipf_correlation", *settings).out


def test_all_estimators_of_a_joint_law():
    law = simlab.exact_joint(zipf(2, 4) | {"estimators": "all"})
    assert set(law.estimator) == {"loo", "resub"}
