"""Real processes, really killed."""

import os
import signal

import psutil
import pytest

import simlab
from tests.helpers import cli
from tests.runner.plugins import estimating
from tests.runner.tools import (
    SLOW_TOTAL,
    assert_same,
    done,
    family,
    listening,
    started,
    wait_for,
    write_spec,
)


@pytest.mark.slow
def test_the_driver_is_killed_at_several_points(tmp_path, undisturbed):
    spec, store, log = write_spec(tmp_path), tmp_path / "out.zarr", tmp_path / "log"
    kept = 0
    for workers, sign, status in [
        (2, signal.SIGKILL, -9),
        (2, signal.SIGINT, 130),
        (1, signal.SIGKILL, -9),
    ]:
        with started(
            "simlab", "run", spec, "--out", store, "--workers", workers, log=log
        ) as driver:
            wait_for(lambda before=kept: done(store) > before)
            processes = family(driver)
            # Ctrl-C reaches the whole group; kill -9 reaches the driver alone.
            (os.killpg if sign == signal.SIGINT else os.kill)(driver.pid, sign)
            assert driver.wait() == status, log.read_text()
            wait_for(lambda left=processes: not any(map(is_alive, left)))
        before, kept = kept, done(store)
        assert before < kept < SLOW_TOTAL
        assert simlab.summarize(store).failed.sum() == 0
    assert "Traceback" not in log.read_text()
    outcome = cli("run", spec, "--out", store, "--workers", 3)
    assert f"Ran {SLOW_TOTAL - kept:,} trials" in outcome.err
    assert_same(store, undisturbed)
    assert not list(store.rglob("*.partial"))


@pytest.mark.slow
def test_local_workers_are_killed(tmp_path, undisturbed):
    spec, store, log = write_spec(tmp_path), tmp_path / "out.zarr", tmp_path / "log"
    with started("simlab", "run", spec, "--out", store, "--workers", 2, log=log) as driver:
        for share in (0, 0.4):
            wait_for(lambda share=share: done(store) > share * SLOW_TOTAL)
            assert not listening(driver)
            next(each for each in family(driver) if "popen_loky" in str(each.cmdline())).kill()
        assert driver.wait() == 0, log.read_text()
    assert_same(store, undisturbed)


@pytest.mark.slow
def test_one_ctrl_c_ends_a_run_whose_only_worker_hangs(tmp_path):
    mark, log = tmp_path / "hanging", tmp_path / "log"
    spec = estimating(tmp_path, f"pathlib.Path({str(mark)!r}).touch(); time.sleep(10_000)")
    with started("simlab", "run", spec, "--workers", 1, log=log, cwd=tmp_path) as driver:
        wait_for(mark.exists)
        os.killpg(driver.pid, signal.SIGINT)
        assert driver.wait(60) == 130
    assert "Traceback" not in log.read_text()


@pytest.mark.slow
def test_an_abort_in_the_only_worker_is_reported_with_its_line(tmp_path):
    spec, log = estimating(tmp_path, "os.abort()"), tmp_path / "log"
    with started("simlab", "run", spec, "--workers", 1, log=log, cwd=tmp_path) as driver:
        assert driver.wait(180) == -signal.SIGABRT
    assert "Aborted" in log.read_text()
    assert 'mine.py", line 8 in estimate_one' in log.read_text()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
