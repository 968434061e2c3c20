"""Memory, threads and time."""

import json
import subprocess
import sys
import threading
import tracemalloc

import pytest
import sklearn.neighbors  # noqa: F401  (loads OpenMP)
from threadpoolctl import threadpool_info

import simlab
from simlab.cli.commands import specs
from simlab.runner import local, memory, pilot
from simlab.runner.executors import open_executor
from simlab.spec.study import prepare
from tests.helpers import cli
from tests.runner.plugins import estimating, write_plugin_spec
from tests.runner.tools import done


def wide(features, n):
    return {
        "model": {"kind": "gaussian", "features": features, "bayes_error": 0.2},
        "sample": {"n": n},
        "rules": ["nearest_mean"],
    }


def run_in_4_gb(*arguments):
    capped = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", sys.executable, "-m", "simlab"]
    return subprocess.run([*capped, *arguments], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
@pytest.mark.parametrize("command", ["check", "run"])
def test_a_sample_larger_than_the_memory_limit_is_refused(tmp_path, command):
    spec, store = write_plugin_spec(tmp_path, "", **wide(100_000, 10_000)), tmp_path / "out.zarr"
    outcome = run_in_4_gb(command, spec, "--out", store, "--workers", "1")
    assert outcome.returncode == 2, outcome.stderr
    assert "sample.n: a worker needs about 16.4 GB of memory, with 8.0 GB" in outcome.stderr
    assert not store.exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces `ulimit -v`")
def test_trials_that_a_memory_limit_stopped_are_computed_by_the_next_run(tmp_path):
    spec, store = estimating(tmp_path, "return np.zeros(5 * 10**9, np.uint8)[0]"), tmp_path / "s"
    simlab.run(spec, store, trials=2, workers=1)
    outcome = run_in_4_gb("run", spec, "--out", store, "--workers", "1")
    assert outcome.returncode == 1
    assert "error: out of memory: Unable to allocate" in outcome.stderr
    assert "Traceback" not in outcome.stderr
    assert done(store) == 2
    estimates = simlab.run(spec, store, workers=1).estimated_error.sel(estimator="mine")
    assert estimates.values.tolist() == [[0] * 4]


def test_workers_share_the_memory_of_their_container(tmp_path, monkeypatch):
    monkeypatch.setattr("distributed.system.memory_limit", lambda: 20 * 10**9)
    arguments = ["check", write_plugin_spec(tmp_path, "", **wide(100_000, 10_000)), "--no-timing"]
    alone = cli(*arguments, "--workers", 1, "--format", "json")
    assert 16_000 < json.loads(alone.out)["worker_memory_megabytes"] < 16_500
    assert cli(*arguments, "--workers", 4).status == 2
    assert cli(*arguments, "--workers", 4, "--trials", 1).status == 0


def test_a_rules_rough_figure_warns_and_does_not_refuse():
    study = prepare(wide(20_000, 1000) | {"rules": ["lda"]})
    with pytest.warns(UserWarning, match="may run out of memory"):
        memory.check_memory(study, lambda tasks: 8 * 20_000 * 1000 + 1)


def test_the_stated_need_is_near_what_a_trial_allocates():
    study = prepare(wide(10_000, 500))
    pilot.tracebacks(study.cells[0], range(1), study.columns)  # compiles
    tracemalloc.start()
    pilot.tracebacks(study.cells[0], range(1), study.columns)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    need = memory.Need.of(study)
    assert need.samples <= peak == pytest.approx(sum(need), rel=0.25)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_task_that_runs_out_of_memory_is_a_plain_failure(workers):
    with (
        pytest.raises(simlab.RunError, match="out of memory"),
        open_executor(None, workers=workers, processes=True) as executor,
    ):
        list(executor.map(lambda _, size: bytearray(size), [2**60]))


@pytest.mark.parametrize("workers", [1, 2])
def test_every_task_has_one_thread_of_blas_and_of_openmp(workers):
    def limits(*_):
        return {(each["user_api"], each["num_threads"]) for each in threadpool_info()}

    before = limits()
    with open_executor(None, workers=workers) as executor:
        assert list(executor.map(limits, range(3))) == [{("blas", 1), ("openmp", 1)}] * 3
    assert limits() == before


def test_check_can_skip_its_trials(tmp_path):
    spec = estimating(tmp_path, "raise KeyError")
    outcome = cli("check", spec, "--no-timing", "--format", "json")
    assert (outcome.status, outcome.err) == (0, "The spec is valid.\n")
    assert json.loads(outcome.out)["estimated_seconds"] is None


@pytest.mark.parametrize(("quick_cells", "seconds"), [(0, None), (1, 8.0)])
def test_check_gives_what_it_has_at_its_time_limit(tmp_path, monkeypatch, quick_cells, seconds):
    over, quick = threading.Event(), [pilot.Timing(0, 1, set())] * quick_cells
    monkeypatch.setattr(pilot, "_time_cell", lambda *_: quick.pop() if quick else over.wait())
    monkeypatch.setattr(specs, "_TIMING_SECONDS", 1.5)
    monkeypatch.setattr(local, "_GRACE_SECONDS", 0)
    spec = estimating(tmp_path, "return 0", sweep={"n": [4, 6]}, sample={"n": "$n"})
    outcome = cli("check", spec, "--workers", 1, "--format", "json")
    over.set()
    assert outcome.err.startswith("The spec is valid.\n")
    assert "did not finish in 1.5 s" in outcome.err
    assert json.loads(outcome.out)["estimated_seconds"] == seconds
