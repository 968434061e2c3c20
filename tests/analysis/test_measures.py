"""Measures and users' outputs in stores, summaries, figures and commands."""

import json
import re
from collections import Counter

import numpy as np
import pytest
import xarray as xr
from sklearn.linear_model import LogisticRegression

import simlab
from simlab.extending import SimpleMeasure, SimpleOutput
from tests.helpers import ROOT, cli, simulate_in_memory

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*has no meaning")]

SPEC = {
    "trials": 300,
    "sweep": {"n": [10, 30]},
    "model": {"kind": "gaussian", "features": 2, "mean1": 0.8, "c": 0.7},
    "sample": {"n": "$n"},
    "rules": ["lda", "nearest_mean"],
    "estimators": ["resub", "cv", "bolstered"],
    "measures": ["auc", "sensitivity", "calibration_slope"],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("measures") / "s.zarr"
    with pytest.warns(UserWarning, match="has no meaning for `bolstered`"):
        simlab.run(SPEC, path)
    return path


@pytest.fixture(scope="module")
def result(store):
    return simlab.open_result(store).load()


def values(result, measure):
    at = result.sel(measure=measure, drop=True)
    return at.true_measure.astype(float), at.estimated_measure.astype(float)


def test_the_variables_have_the_promised_dimensions(store):
    plain = xr.open_zarr(store)
    assert plain.true_measure.dims == ("n", "rule", "measure", "trial")
    assert plain.estimated_measure.dims == ("n", "rule", "estimator", "measure", "trial")


def test_the_summary_of_a_measure(store, result):
    true, estimated = values(result, "sensitivity")
    summary = simlab.summarize(store, measure="sensitivity")
    np.testing.assert_allclose(summary.true_mean, true.mean("trial"))
    np.testing.assert_allclose(summary.rms**2, ((estimated - true) ** 2).mean("trial"))
    np.testing.assert_array_equal(summary.failed, estimated.isnull().sum("trial"))
    assert summary.failed.sel(n=10).all()
    assert "optimal_error_mean" not in summary
    xr.testing.assert_equal(result.sel(measure="sensitivity").simlab.summarize(), summary)


def test_the_error_rate_stays_the_default(result):
    summary = simlab.summarize(result)
    np.testing.assert_allclose(summary.true_mean, result.true_error.mean("trial", dtype=float))
    assert "measure" not in summary.coords
    xr.testing.assert_equal(simlab.summarize(result, "error"), summary)


def test_a_pairing_without_meaning_is_no_failure(result):
    summary = simlab.summarize(result, "auc").sel(estimator="bolstered")
    assert summary.rms.isnull().all()
    assert not summary.failed.any()


def test_an_unknown_measure_is_named(result):
    with pytest.raises(simlab.InputError, match="did you mean 'auc'"):
        simlab.summarize(result, "AUC")
    with pytest.raises(simlab.InputError, match="list it under `measures`"):
        simlab.summarize(result[["true_error", "done"]], "auc")
    with pytest.raises(simlab.InputError, match="unknown measure 'sensitivity'"):
        simlab.plot(simlab.summarize(result, "auc"), measure="sensitivity")


def test_the_other_questions(result):
    true, estimated = values(result, "auc")
    gap = simlab.difference(result, rule="lda", measure="auc").true_mean
    np.testing.assert_allclose(gap, true.diff("rule").mean("trial"))
    median = simlab.quantiles(result, 0.5, measure="auc")
    np.testing.assert_allclose(median, true.quantile(0.5, "trial", method="lower"), atol=2e-7)
    cell = {"n": 30, "rule": "lda", "estimator": "cv"}
    law = simlab.joint_law(result.sel(cell), measure="auc")
    assert law.estimated_error @ law.probability == pytest.approx(estimated.sel(cell).mean().item())
    given = simlab.conditional(result.sel(cell), measure="auc")
    assert given.true_mean @ given.probability == pytest.approx(law.true_error @ law.probability)
    with pytest.raises(simlab.InputError, match="known for the error rate"):
        simlab.estimator_rms(result, measure="auc")


def test_worse_and_optimistic_follow_the_measure(result):
    true, estimated = values(result.sel(n=[30]), "auc")
    found = simlab.tail_probability(result.sel(n=[30]), 0.1, "optimistic", measure="auc")
    expected = (estimated - true > 0.1).mean("trial")
    np.testing.assert_allclose(found.probability[..., :2], expected[..., :2])
    assert (simlab.worst_case(result, "n", "true_mean", measure="auc").n == 10).all()
    with pytest.raises(simlab.InputError, match="neither way is better"):
        simlab.worst_case(result, "n", "true_mean", measure="calibration_slope")


def test_internal_variance_of_a_measure(result):
    found = simlab.internal_variance(result.sel(n=30, rule="lda"), 50, measure="auc")
    resub, cv, bolstered = found.internal_variance.values
    assert resub == 0 < cv
    assert np.isnan(bolstered)


@pytest.mark.parametrize("kind", ["metric", "scatter", "deviation", "joint"])
def test_a_figure_names_its_measure(result, kind):
    figure = simlab.plot(result, kind, measure="auc", at={"n": 30, "rule": "lda"})
    labels = figure.axes[0].get_xlabel() + figure.axes[0].get_ylabel()
    assert "AUC" in labels
    assert "error" not in labels


def test_the_report(store, tmp_path):
    whole = simlab.report(store, tmp_path / "all.html").read_text()
    assert all(f"<h3>{name}</h3>" in whole for name in SPEC["measures"])
    assert cli("report", store, "--measure", "auc", "--out", tmp_path / "auc.html").status == 0
    best = simlab.summarize(store, "auc").true_mean.mean("n").idxmax().item()
    assert f"Mean true auc: each rule against {best}," in (tmp_path / "auc.html").read_text()


@pytest.mark.parametrize("option", [("--measure", "auc"), ("--at", "measure=auc")])
def test_the_summary_command(store, option):
    rows = json.loads(cli("summary", store, *option, "--format", "json").out)
    assert rows[0]["true_mean"] == pytest.approx(simlab.summarize(store, "auc").true_mean[0, 0])


def test_a_run_shows_each_measure_and_draws_the_specs_figure(tmp_path):
    def run(figure):
        (tmp_path / "a.yaml").write_text(json.dumps(SPEC | {"trials": 20, "figure": figure}))
        return cli("run", tmp_path / "a.yaml", "--out", tmp_path / "a.zarr")

    assert "Mean true sensitivity" in run(None).out
    overview = (tmp_path / "a.png").read_bytes()
    assert run({"metric": "bias", "measure": "auc"}).status == 0
    assert (tmp_path / "a.png").read_bytes() != overview
    assert "figure.hue: unknown axis 'rules'" in run({"hue": "rules"}).err
    assert "cannot be drawn" in run({"at": {"n": 11}}).err


def test_precision_watches_a_measure_and_ignores_meaningless_pairings(tmp_path):
    spec = SPEC | {"trials": 9000, "sweep": {"n": [30]}, "measures": ["auc"]}
    spec["precision"] = {"metric": "bias", "se": 0.003, "measure": "auc"}
    summary = simlab.summarize(simlab.run(spec, tmp_path / "s"), "auc")
    assert summary.trials.item() == 2048
    assert 0.003 / 2**0.5 < summary.bias_se.max() <= 0.003


def test_solve_seeks_a_high_measure_or_a_likely_one(result):
    means = simlab.summarize(result, "auc").true_mean.sel(rule="lda").values
    options = {"measure": "auc", "refine": False}
    assert simlab.solve(SPEC, at_least=means.mean(), **options).n[0] == 30
    assert f"the best is {means[1]:.4g}" in simlab.solve(SPEC, at_least=0.9, **options).note[0]
    true = values(result, "auc")[0].sel(rule="lda", n=30)
    answers = simlab.solve(SPEC, between=(0.76, 0.785), chance=0.4, **options)
    assert answers.chance[0] == pytest.approx(((true >= 0.76) & (true <= 0.785)).mean().item())


def test_an_axis_may_still_be_called_measure(tmp_path):
    spec = SPEC | {"sweep": {"measure": [10, 30]}, "sample": {"n": "$measure"}, "measures": []}
    found = simlab.run(spec, tmp_path / "s", trials=200)
    assert (simlab.difference(found, measure=10).true_mean < 0).all()
    assert simlab.summarize(found.sel(measure=30)).true_mean.dims == ("rule",)


class Youden(SimpleMeasure):
    def value_one(self, y, response, weights):
        if len(set(y)) == 1:
            return np.nan
        return sum(np.average(response[y == k] == k, weights=weights[y == k]) for k in (0, 1)) - 1


class Fit(SimpleOutput):
    def record_one(self, X, y, classifier, distribution):
        return {"length": np.linalg.norm(classifier.coef_), "shift": distribution.mean1[0]}


def test_a_users_measure_is_served_like_a_built_in_one():
    found = simulate_in_memory(SPEC | {"measures": [Youden(), "balanced_error"]}, 20)
    for name in ("true_measure", "estimated_measure"):
        own, balanced = np.moveaxis(found[name], -2, 0)
        np.testing.assert_allclose(own, 1 - 2 * balanced, atol=1e-12)


def test_measures_and_outputs_can_be_added_to_a_finished_store(tmp_path):
    spec = SPEC | {"trials": 12, "rules": [LogisticRegression()], "estimators": ["resub"]}
    spec["sample"] = {"n": "$n", "scheme": "stratified"}
    simlab.run(spec | {"measures": []}, tmp_path / "grown", workers=1)
    simlab.run(spec | {"measures": ["sensitivity"]}, tmp_path / "grown", workers=1)
    grown, fresh = (
        simlab.run(spec | {"record": [Fit()]}, tmp_path / name, workers=1)
        for name in ("grown", "fresh")
    )
    xr.testing.assert_equal(grown, fresh)
    assert grown.length.dims == ("n", "rule", "trial")
    summary = simlab.summarize(grown)
    np.testing.assert_allclose(summary.shift_mean, 0.8)
    np.testing.assert_allclose(summary.length_mean, grown.length.mean("trial", dtype=float))


def test_no_two_classes_share_a_name():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("simlab/**/*.py"))
    names = Counter(re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
