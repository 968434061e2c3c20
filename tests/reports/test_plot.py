"""Figures hold the numbers that they claim to show."""

import numpy as np
import pytest

import simlab
from tests.helpers import cli

SPEC = {
    "trials": 2000,
    "sweep": {"bins": [2, 4], "n": [6, 9, 12]},
    "model": {"kind": "dirichlet", "bins": "$bins"},
    "sample": {"n": "$n"},
    "rules": ["histogram", {"kind": "obc", "name": r"_$\frac$ <b>"}],
    "estimators": ["loo", "bayes"],
    "record": ["conditional_rms"],
}
ONE_CELL = {"bins": 4, "n": 9, "rule": "histogram"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("plot") / "study.zarr"
    simlab.run(SPEC, path)
    return path


def test_a_metric_has_a_panel_for_each_cell_and_a_band_of_two_errors(store):
    summary, chart = simlab.summarize(store), simlab.plot(store)
    assert [panel.get_title() for panel in chart.axes] == ["bins = 2", "bins = 4"]
    expected, panel = summary.sel(bins=4, rule="histogram"), chart.axes[1]
    assert panel.lines[0].get_xydata() == pytest.approx(np.c_[expected.n, expected.true_mean])
    top = panel.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((expected.true_mean + 2 * expected.true_mean_se).max())
    assert len(chart.legends[0].get_texts()) == 2
    assert chart._repr_png_().startswith(b"\x89PNG")


def test_the_regression_line_is_the_summarys(store):
    at = ONE_CELL | {"estimator": "loo"}
    x, y = simlab.plot(store, "scatter", at=at).axes[0].lines[0].get_data()
    expected = simlab.summarize(store).sel(at)
    assert y == pytest.approx(expected.intercept.item() + expected.slope.item() * x, abs=1e-6)


@pytest.mark.parametrize("kind", ["deviation", "conditional_rms"])
def test_densities_integrate_to_one(store, kind):
    for steps in simlab.plot(store, kind, at=ONE_CELL).axes[0].patches:
        density, edges, _ = steps.get_data()
        assert density @ np.diff(edges) == pytest.approx(1, abs=1e-3)


def test_an_exact_joint_law_is_drawn_whole():
    chart = simlab.plot(simlab.exact_joint("zipf_joint_law"), "joint", at={"bins": 4})
    totals = [panel.collections[0].get_array().sum() for panel in chart.axes[:2]]
    assert totals == pytest.approx([1, 1], abs=1e-3)


def test_a_boundary_is_where_the_classifier_changes(tmp_path):
    spec = {"model": {"kind": "gaussian", "features": 2, "bayes_error": 0.1}, "sample": {"n": 30}}
    result = simlab.run(spec | {"rules": ["nearest_mean", "majority"]}, tmp_path / "s", trials=4)
    panel = result.simlab.plot("boundaries", trial=3).axes[0]
    means = [line.get_xydata().mean(axis=0) for line in panel.lines[:2]]
    boundary = panel.collections[0].get_paths()[0].vertices
    distances = [np.linalg.norm(boundary - mean, axis=1) for mean in means]
    assert np.median(abs(np.subtract(*distances))) < 0.02
    assert "everywhere" in panel.lines[-1].get_label()


@pytest.mark.parametrize(
    ("arguments", "name", "start"),
    [
        (["--metric", "rms", "--x", "bins", "--at", "n=9"], "a.svg", b"<?xml"),
        (["--metric", "bias", "--x", "estimator", "--hue", "n"], "a.png", b"\x89PNG"),
        (["--kind", "conditional", "--at", "bins=2,n=12"], "new/a.pdf", b"%PDF"),
    ],
)
def test_the_command_saves_each_format(store, tmp_path, arguments, name, start):
    assert cli("plot", store, *arguments, "--out", tmp_path / name).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_command_draws_exact_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("plot", "zipf_expected_error", "--exact", "--metric", "true_variance").status == 0
    assert (tmp_path / "zipf_expected_error_true_variance.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "rmse"], "did you mean 'rms'"),
        (["--kind", "scater"], "did you mean 'scatter'"),
        (["--x", "m"], "unknown axis 'm'"),
        (["--out", "a.docx"], "must end in one of"),
        (["--kind", "boundaries", "--at", "bins=2,n=6"], "two continuous features"),
    ],
)
def test_bad_requests(store, arguments, message):
    outcome = cli("plot", store, *arguments)
    assert outcome.status == 2
    assert message in outcome.err


def test_part_of_a_law_is_drawn_and_nothing_is_refused(store):
    part = simlab.exact_joint("zipf_joint_law").query("estimated_error < 0.3 and bins == 4")
    assert simlab.plot(part, "scatter").axes[0].collections[0].get_offsets()[:, 0].max() < 0.3
    one_trial = simlab.open_result(store).sel(ONE_CELL).isel(trial=[0])
    for options in ({"kind": "conditional"}, {"metric": "correlation"}):
        with pytest.raises(simlab.InputError, match="nothing to draw"):
            simlab.plot(one_trial, **options)
