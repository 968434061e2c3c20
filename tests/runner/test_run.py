import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab.runner import plan
from simlab.runner.pilot import Pace
from simlab.spec.study import prepare
from tests.helpers import cli, simulate_in_memory
from tests.runner.tools import SPEC, assert_same, write_spec


def test_the_store_is_plain_xarray(tmp_path):
    spec = SPEC | {"samples_per_distribution": 10, "record": ["conditional_rms", "drawn_n0"]}
    returned = simlab.run(spec, tmp_path / "out.zarr")
    assert returned.true_error.chunks is not None
    result = xr.open_zarr(tmp_path / "out.zarr")
    assert {name: each.dims[2:] for name, each in result.items()} == {
        "true_error": ("rule", "trial"),
        "estimated_error": ("rule", "estimator", "trial"),
        "conditional_rms": ("rule", "trial"),
        "optimal_error": ("trial",),
        "drawn_n0": ("trial",),
        "done": ("trial",),
    }
    assert set(result.indexes) == {"bins", "n", "rule", "estimator"}
    assert result.distribution.chunks is not None
    assert (result.distribution == np.arange(250) // 10).all()
    assert result.attrs["simlab_format"] == 1
    assert json.loads(result.attrs["spec"])["model"]["alpha"] == 1
    assert json.loads(result.attrs["versions"])["numpy"] == np.__version__

    alone = spec | {"sweep": {"bins": [4], "n": [10]}}
    for name, values in simulate_in_memory(alone, 250).items():
        assert result[name].dtype == np.float32
        assert (result[name].sel(bins=4, n=10) == values.astype(np.float32)).all()


def test_values_depend_on_neither_workers_nor_blocks(tmp_path, blocks):
    first = simlab.run(SPEC, tmp_path / "a.zarr", workers=1)
    blocks(cells=2, trials=37)
    assert_same(simlab.run(SPEC, tmp_path / "b.zarr", workers=3), first)
    other = simlab.run(SPEC | {"seed": 4}, tmp_path / "c.zarr")
    assert (other.true_error != first.true_error).mean() > 0.99


def test_an_error_of_zero_and_an_axis_value_of_zero_read_back(tmp_path):
    spec = {
        "sweep": {"c": [0], "ties": [0, "random"]},
        "model": {"kind": "discrete", "p": [1, 0], "q": [0, 1], "c": "$c"},
        "sample": {"n": 5},
        "rules": [{"kind": "histogram", "ties": "$ties"}],
    }
    result = simlab.run(spec, tmp_path / "out.zarr", trials=10)
    assert (result.true_error.sel(c=0, ties=["0", "random"]) == 0).all()
    assert "estimator" not in result.dims
    assert not simlab.summarize(result).true_mean.any()


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    script = "import simlab; print(int(simlab.run('spec.yaml', trials=20, workers=2).done.sum()))"
    write_spec(tmp_path)
    (tmp_path / "script.py").write_text(script)
    ran = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ran.stdout, ran.stderr) == ("120\n", "")
    assert (tmp_path / "results" / "small.zarr").is_dir()


def test_run_then_summary_status_and_replay(tmp_path):
    store = tmp_path / "out.zarr"
    spec = write_spec(tmp_path, SPEC | {"rules": [{"kind": "obc", "name": "=1+1"}]})
    ran = cli("run", spec, "--out", store)
    assert ran.status == 0
    assert "Mean true error" in ran.out
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")

    summary = simlab.summarize(store)
    records = json.loads(cli("summary", store, "--format", "json").out)
    assert [each["rms"] for each in records] == summary.rms.values.ravel().tolist()
    (row,) = csv.DictReader(
        io.StringIO(cli("summary", store, "--format", "csv", "--at", "n=6,bins=4,estimator=cv").out)
    )
    assert float(row["bias_se"]) == summary.bias_se.sel(n=6, bins=4, estimator="cv").item()
    assert row["rule"] == "'=1+1"
    assert "deviation_variance" in cli("summary", store).out
    assert json.loads(cli("status", store, "--format", "json").out)["state"] == "complete"

    trial = json.loads(
        cli("replay", store, "--at", "bins=4,n=10", "--trial", 17, "--format", "json").out
    )
    stored = xr.open_zarr(store).true_error.sel(bins=4, n=10)[0, 17].values
    assert trial["errors"] == trial["stored"]
    truth, labels = trial["distribution"], np.array(trial["classifiers"]["=1+1"]["labels"])
    by_hand = truth["c"] * labels @ truth["p"] + (1 - truth["c"]) * (1 - labels) @ truth["q"]
    assert stored == pytest.approx(by_hand, rel=1e-6)
    assert sum(map(sum, trial["sample"].values())) == 10
    for format in ("table", "csv"):
        assert (
            "class0_counts" in cli("replay", store, "--at", "bins=4,n=10", "--format", format).out
        )
    for arguments, cause in [
        (["--at", "bins=4"], "choose a value of n"),
        (["--at", "bins=4,n=11"], "it has 6, 10, 14"),
        (["--at", "bin=4"], "did you mean 'bins'"),
        (["--at", "bins=4,n=10", "--trial", 250], "0 to 249"),
    ]:
        outcome = cli("replay", store, *arguments)
        assert outcome.status == 2
        assert cause in outcome.err


def test_a_study_without_axes_or_estimators_prints_and_replays(tmp_path):
    spec = {"model": {"kind": "zipf", "bins": 2, "alpha": 1}, "sample": {"n": 4}, "rules": ["obc"]}
    store = tmp_path / "out.zarr"
    assert cli("run", write_spec(tmp_path, spec), "--out", store).status == 0
    for command in ("summary", "status", "replay"):
        outcome = cli(command, store)
        assert (outcome.status, bool(outcome.out)) == (0, True)


@pytest.mark.parametrize("command", ["summary", "status", "verify", "replay"])
def test_what_is_not_a_store_is_named(tmp_path, command):
    assert "there is no store here" in cli(command, tmp_path / "absent").err
    xr.Dataset({"x": ("i", [1])}).to_zarr(tmp_path / "other.zarr", consolidated=False)
    assert cli(command, tmp_path / "other.zarr").status == 2


@pytest.mark.parametrize(
    ("cells", "trials", "cost", "blocks"),
    [
        (1, 1000, Pace(0, 1, 1), range(500, 1001)),
        (10_000, 100, Pace(1e-3, 1e-6, 1e-6), range(8, 101)),
        (1, 10**9, Pace(1e-3, 1e-7, 1e-7), range(1000, 4001)),
    ],
    ids=["slow trials", "tiny cells", "a billion trials"],
)
def test_blocks_are_neither_too_long_nor_too_many(cells, trials, cost, blocks):
    study = prepare(SPEC | {"sweep": {"bins": [2], "n": range(5, 5 + cells)}, "trials": trials})
    assert len(list(plan.choose_layout(study, cost, 2, trials).blocks())) in blocks
