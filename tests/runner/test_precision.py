import json

import pytest

import simlab
from tests.helpers import cli
from tests.runner.tools import SPEC, assert_same

PRECISE = SPEC | {
    "trials": 10**7,
    "sweep": {"bins": [2, 4], "n": [6, 60]},
    "precision": {"metric": "rms", "se": 0.002},
}


def worst_se(result, trials):
    return simlab.summarize(result.isel(trial=slice(trials))).rms_se.max()


@pytest.mark.slow
def test_each_cell_stops_at_the_first_checkpoint_that_is_precise_enough(tmp_path, blocks, work):
    blocks(cells=2, trials=1500)
    result = simlab.run(PRECISE, tmp_path / "a.zarr").load()
    counts = result.done.sum("trial")
    assert result.sizes["trial"] == counts.max() > counts.min() == 1024
    for bins in (2, 4):
        for n in (6, 60):
            cell = result.sel(bins=bins, n=n)
            trials = int(cell.done.sum())
            assert trials in [1024 * 2**j for j in range(10)]
            assert cell.true_error[:, trials:].isnull().all()
            assert worst_se(cell, trials) <= 0.002
            assert trials == 1024 or worst_se(cell, trials // 2) > 0.002
    assert (
        json.loads(cli("status", tmp_path / "a.zarr", "--format", "json").out)["state"]
        == "complete"
    )
    assert "partial" not in cli("summary", tmp_path / "a.zarr").err

    work()
    assert_same(simlab.run(PRECISE, tmp_path / "a.zarr"), result)
    assert work() == 0

    blocks(cells=1, trials=700)
    simlab.run(
        PRECISE | {"precision": {"metric": "rms", "se": 0.004}, "rules": ["obc"]},
        tmp_path / "b.zarr",
    )
    assert_same(simlab.run(PRECISE, tmp_path / "b.zarr", workers=1), result)


def test_the_ceiling_holds_and_is_reported(tmp_path):
    spec = PRECISE | {"sweep": {"bins": [2, 4], "n": [6, 200]}}
    with pytest.warns(UserWarning, match="2 of 4 cells fell short"):
        result = simlab.run(spec, tmp_path / "out.zarr", trials=1500)
    assert result.done.sum("trial").values.tolist() == [[1500, 1024]] * 2


def test_checkpoints_are_whole_distributions(tmp_path):
    spec = PRECISE | {
        "samples_per_distribution": 100,
        "precision": {"metric": "true_mean", "se": 0.02},
    }
    counts = simlab.run(spec, tmp_path / "out.zarr").done.sum("trial")
    assert set(counts.values.ravel()) <= {1100, 2100, 4100, 8200, 16400}
    assert counts.max() > 1100
