"""Whether a local run uses threads or processes, and what it says while it compiles."""

import os
import subprocess
import sys

import pytest

import simlab
from simlab.runner import local, plan
from simlab.runner.pilot import Pace
from tests.runner.tools import SPEC, assert_same

LONG_BATCHES = {"cost": Pace(5e-4, 2e-7, 2e-7), "batch": 100_000}
SHORT_BATCHES = {"cost": Pace(5e-4, 2e-7, 2e-7), "batch": 100}


@pytest.mark.parametrize(
    ("study", "workers", "trials", "expected"),
    [
        (SHORT_BATCHES, 2, 10**4, False),  # over before a process could start
        (SHORT_BATCHES, 2, 10**7, True),  # nearly all Python
        (LONG_BATCHES, 2, 10**10, False),  # two threads seldom meet at the lock
        (LONG_BATCHES, 16, 10**10, True),  # sixteen often do
        (LONG_BATCHES, 16, 10**7, False),
    ],
)
def test_processes_are_for_long_runs_that_would_queue_for_the_lock(
    study, workers, trials, expected
):
    assert plan.processes_pay(**study, workers=workers, trials=trials) is expected


def test_a_run_that_moves_to_processes_gives_the_same_numbers(tmp_path, fresh, work, monkeypatch):
    on_threads, started, start = fresh(SPEC), [], local.Processes._start
    monkeypatch.setattr(plan, "processes_pay", lambda *_: True)
    monkeypatch.setattr(local.Processes, "_start", lambda self: started.append(1) or start(self))
    work()
    assert_same(simlab.run(SPEC, tmp_path / "out.zarr", workers=2), on_threads)
    assert (started, work()) == ([1], 0)


@pytest.mark.slow
def test_only_the_run_that_compiles_says_so(tmp_path):
    def messages(store):
        command = [sys.executable, "-m", "simlab", "run", "obc_vs_histogram", "--trials", "2"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        return subprocess.run(
            [*command, "--out", store],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr

    assert messages("first.zarr").count("This happens once") == 1
    assert "This happens once" not in messages("second.zarr")
