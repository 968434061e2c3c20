"""Intervals in stores, and their coverage in Python, commands and the report."""

import json

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab.analysis.coverage import MEANINGS
from simlab.errors import InputError
from tests.helpers import cli

pytestmark = pytest.mark.slow

SENSITIVE = {"kind": "holdout", "name": "<b>rare</b>", "measure": "sensitivity"}
SPEC = {
    "trials": 200,
    "sweep": {"n": [12, 30]},
    "model": {"kind": "dirichlet", "bins": 4, "c": 0.7},
    "sample": {"n": "$n"},
    "rules": ["histogram", "obc"],
    "intervals": ["wald", SENSITIVE, {"kind": "nested_cv", "level": 0.8}],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("intervals") / "s.zarr"
    simlab.run(SPEC, path)
    return path


@pytest.mark.parametrize("label", ["wald", SENSITIVE["name"]])
def test_coverage_equals_plain_xarray(store, label):
    plain = xr.open_zarr(store).load()
    assert plain.interval_low.dims == ("n", "rule", "interval", "trial")
    true = plain.true_error if label == "wald" else plain.true_measure.squeeze(drop=True)
    low, high = plain.interval_low.sel(interval=label), plain.interval_high.sel(interval=label)
    mean = true.mean("trial")
    by_trial = {
        "coverage": (low <= true) & (true <= high),
        "too_low": high < true,
        "too_high": low > true,
        "coverage_of_mean": (low <= mean) & (mean <= high),
        "width": high - low,
    }
    found = simlab.coverage(store).sel(interval=label)
    for name, values in by_trial.items():
        values = values.where(true.notnull())
        se = values.std("trial") / np.sqrt(values.count("trial"))
        np.testing.assert_allclose(found[name], values.mean("trial"), atol=1e-6)
        np.testing.assert_allclose(found[f"{name}_se"], se, rtol=0.02, atol=1e-6)
    np.testing.assert_equal(found.failed.values, low.isnull().sum("trial").values)
    assert found.failed.any() == (label != "wald")


def test_a_selection_has_the_same_coverage(store):
    at = {"n": 30, "rule": "obc", "interval": "nested_cv"}
    part = simlab.open_result(store).sel(at).simlab.coverage()
    assert part.coverage.item() == simlab.coverage(store).coverage.sel(at).item()


def test_the_command_and_its_figure(store, tmp_path):
    outcome = cli(
        "coverage", store, "--at", "n=30", "--format", "json", "--figure", tmp_path / "f.svg"
    )
    expected = simlab.coverage(store).sel(n=30).coverage.values.ravel()
    assert [row["coverage"] for row in json.loads(outcome.out)] == pytest.approx(expected)
    assert "mean width" in (tmp_path / "f.svg").read_text()
    assert "nested_cv" in cli("coverage", store).out


def test_the_report_has_them_and_keeps_a_label_as_text(store, tmp_path):
    simlab.report(store, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<h2>Intervals</h2>" in page
    assert "&lt;b&gt;rare" in page
    assert "<b>rare" not in page


def test_intervals_can_be_added_to_a_finished_store(store, tmp_path):
    without = simlab.run(SPEC | {"intervals": []}, tmp_path / "s")
    with pytest.raises(InputError, match="has no intervals"):
        simlab.coverage(without)
    simlab.run(SPEC | {"intervals": ["wald"]}, tmp_path / "s")
    xr.testing.assert_equal(simlab.run(SPEC, tmp_path / "s"), simlab.open_result(store))
    with pytest.raises(InputError, match="level"):
        simlab.run(SPEC | {"intervals": ["wald", SENSITIVE, "nested_cv"]}, tmp_path / "s")


@pytest.mark.parametrize("axis", [*MEANINGS, "coverage_se"])
def test_an_axis_may_not_have_the_name_of_a_result(axis, tmp_path):
    spec = SPEC | {"sweep": {axis: [12, 30]}, "sample": {"n": f"${axis}"}, "trials": 20}
    with pytest.raises(InputError, match=f"has a '{axis}' of its own"):
        simlab.run(spec, tmp_path / "s")
