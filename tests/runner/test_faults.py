"""Damage, full disks, second writers and late workers."""

import errno
import json
import shutil

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab.runner import plan
from simlab.runner.tasks import Destination, run_task
from simlab.spec.study import prepare
from simlab.store.location import locate
from simlab.store.store import Store
from tests.helpers import ROOT, cli
from tests.runner.tools import SPEC, assert_same, done, write_spec

pytestmark = pytest.mark.slow

VALUES_PER_TRIAL = 7


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


HARM = {
    "flipped": flip_a_bit,
    "emptied": lambda path: path.write_bytes(b""),
    "lost": lambda path: path.unlink(),
}


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize("chunk", ["estimated_error/c/1/2/0/0/1", "done/c/1/2/1"])
def test_verify_finds_a_bad_chunk_and_the_next_run_mends_it(finished, fresh, work, chunk, harm):
    store, sound = finished(SPEC, cells=1, trials=100), fresh(SPEC)
    assert cli("verify", store).status == 0
    HARM[harm](store / chunk)
    if harm != "lost":
        assert "simlab verify" in cli("summary", store).err
    outcome = cli("verify", store, "--format", "json")
    assert outcome.status == 1
    assert [fault["chunk"] for fault in json.loads(outcome.out)] == [chunk]
    assert done(store) == 1400
    work()
    assert_same(simlab.run(SPEC, store), sound)
    assert work() == 100 * VALUES_PER_TRIAL


@pytest.mark.parametrize("harm", HARM)
def test_extending_a_damaged_last_chunk_computes_it_again(finished, fresh, harm):
    store = finished(SPEC, cells=1, trials=100)
    HARM[harm](store / "true_error/c/0/0/0/2")
    longer = SPEC | {"trials": 280}
    assert_same(simlab.run(longer, store), fresh(longer))


def test_growing_does_not_take_a_lost_chunk_for_failed_trials(finished, fresh):
    store = finished(SPEC, cells=1, trials=100)
    (store / "true_error/c/0/0/0/1").unlink()
    more = SPEC | {"record": ["drawn_c"]}
    assert_same(simlab.run(more, store), fresh(more))


def test_verify_mends_the_distribution_numbers(tmp_path):
    sound = simlab.run(SPEC | {"samples_per_distribution": 5}, tmp_path / "out.zarr").load()
    flip_a_bit(tmp_path / "out.zarr/distribution/c/0")
    assert cli("verify", tmp_path / "out.zarr").status == 1
    assert_same(tmp_path / "out.zarr", sound)


def test_a_full_disk_keeps_what_was_written(tmp_path, fresh, blocks, work, monkeypatch):
    store, spec = tmp_path / "out.zarr", write_spec(tmp_path, SPEC)
    blocks(cells=1, trials=100)
    write, room = Store.write, iter(range(5))

    def until_full(self, block, arrays):
        if next(room, None) is None:
            write(self, block, {"true_error": arrays["true_error"]})
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, block, arrays)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", until_full)
        outcome = cli("run", spec, "--out", store, "--workers", 1)
    assert outcome.status == 1
    assert "No space left on device. Finished work is kept" in outcome.err
    kept = done(store)
    assert 0 < kept < 1500
    assert f"partial: {kept} of 1,500 trials" in cli("summary", store).err
    summary = simlab.summarize(store)
    assert (summary.trials.sum(), summary.failed.sum()) == (kept, 0)
    work()
    resumed = simlab.run(spec, store)
    assert work() == (1500 - kept) * VALUES_PER_TRIAL
    assert_same(resumed, fresh(SPEC))


def test_a_second_writer_is_refused(tmp_path):
    store = tmp_path / "out.zarr"
    simlab.run(SPEC, store)
    with locate(store).locked():
        for command in (["run", write_spec(tmp_path, SPEC), "--overwrite", "--out"], ["verify"]):
            outcome = cli(*command, store)
            assert outcome.status == 2
            assert "another simlab is writing" in outcome.err
        assert cli("summary", store).status == 0


def test_a_repeated_task_is_harmless_and_a_late_one_is_shut_out(finished, fresh):
    path, first = finished(SPEC, cells=1, trials=100), fresh(SPEC)
    store = Store(locate(path), read_only=False)
    target = Destination(store.location, store.claim())
    task = plan.Task(list(store.layout.blocks())[-1], 250, np.ones((1, 1), bool), 50)
    run_task(target, prepare(SPEC), task)
    assert_same(path, first)

    longer = simlab.run(SPEC, path, trials=300).load()
    with pytest.raises(simlab.RunError, match="another run has taken over"):
        run_task(target, prepare(SPEC), task)
    assert_same(path, longer)


@pytest.mark.filterwarnings("ignore:.*was begun with:UserWarning")
def test_a_format_1_store_opens_verifies_and_grows(tmp_path):
    """The fixture was written by the first release. Never write it again."""
    fixture = ROOT / "tests" / "fixtures"
    store = shutil.copytree(fixture / "format_1.zarr", tmp_path / "old.zarr")
    old = xr.open_zarr(store).load()
    expected = json.loads((fixture / "format_1.json").read_text())
    assert set(old.variables) == set(expected)
    for name, values in expected.items():
        assert old[name].values.tolist() == values
    assert simlab.summarize(store).trials.values.tolist() == [[6, 6], [6, 6]]
    assert cli("verify", store).status == 0
    trial = json.loads(cli("replay", store, "--at", "belief=sharp,n=8", "--format", "json").out)
    assert trial["errors"]["true_error"] == pytest.approx(trial["stored"]["true_error"])

    outcome = cli(
        "run",
        fixture / "format_1.yaml",
        "--out",
        store,
        "--trials",
        9,
        "--set",
        "sweep.n=[4, 6, 8]",
    )
    assert outcome.status == 0
    assert_same(xr.open_zarr(store).sel(n=[4, 8]).isel(trial=slice(6)), old)
