"""The numbers and the store of the second release. Never record any of them again."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr

import simlab
from tests.helpers import ROOT, cli
from tests.released import golden_2

GOLDEN = json.loads(golden_2.PATH.read_text())
FIXTURES = ROOT / "tests" / "fixtures"


def assert_golden(name, found):
    """A failure names every value that has moved."""
    moved = {
        key: (expected, found.get(key))
        for key, expected in GOLDEN[name].items()
        if key not in found
        or not np.allclose(np.ravel(found[key]), expected, 1e-6, 1e-7, equal_nan=True)
    }
    assert not moved, "\n".join(f"{key}: was {was}, now {now}" for key, (was, now) in moved.items())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", golden_2.STUDIES)
def test_a_study_gives_its_released_numbers(name):
    assert_golden(name, golden_2.run(golden_2.STUDIES[name]))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", golden_2.WORKFLOWS)
def test_a_workflow_gives_its_released_numbers(name):
    assert_golden(name, golden_2.WORKFLOWS[name]())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_its_store_opens_whole_and_grows(tmp_path):
    store = shutil.copytree(FIXTURES / "second_release.zarr", tmp_path / "old.zarr")
    old = simlab.open_result(store).load()
    xr.testing.assert_equal(old, xr.open_zarr(store))
    assert {"estimated_measure", "interval_low", "chosen", "called_positive"} <= set(old)
    assert simlab.summarize(store, "youden").trials.values.tolist() == [4, 4]
    assert simlab.coverage(store).sizes["interval"] == 2
    assert cli("verify", store).status == 0

    larger = ["run", FIXTURES / "second_release.yaml", "--trials", 6, "--workers", 1]
    larger += ["--set", "sweep.n=[16, 20, 24]", "--out"]
    for out in (store, tmp_path / "fresh.zarr"):
        outcome = cli(*larger, out)
        assert outcome.status == 0, outcome.err
    grown = simlab.open_result(store).load()
    xr.testing.assert_equal(grown.sel(n=[16, 24]).isel(trial=slice(4)), old)
    xr.testing.assert_allclose(grown, simlab.open_result(tmp_path / "fresh.zarr"), atol=1e-6)
