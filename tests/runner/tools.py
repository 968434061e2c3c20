"""Specs, stores and processes for the runner's tests."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import xarray as xr

from simlab.errors import InputError
from simlab.store.location import locate
from simlab.store.status import trials_done
from simlab.store.store import Store

SPEC = {
    "name": "small",
    "seed": 3,
    "trials": 250,
    "sweep": {"bins": [2, 4], "n": [6, 10, 14]},
    "model": {"kind": "dirichlet", "bins": "$bins", "c": {"beta": [1, 1]}},
    "sample": {"n": "$n"},
    "rules": ["histogram", "obc"],
    "estimators": ["resub", {"kind": "cv", "folds": 3}],
}

# Slow enough to be caught in the act, on a machine of any speed.
SLOW_PLUGIN = """
import time
from simlab.kinds import Resub

class Slow(Resub):
    def estimate(self, trained):
        time.sleep(0.001 * len(trained.sample))
        return super().estimate(trained)
"""
SLOW_SPEC = SPEC | {
    "trials": 600,
    "rules": ["obc"],
    "estimators": ["boot632", "slow"],
    "plugins": ["slow.py"],
}
SLOW_TOTAL = 6 * SLOW_SPEC["trials"]


def write_spec(folder, spec=SLOW_SPEC):
    (folder / "slow.py").write_text(SLOW_PLUGIN)
    (folder / "spec.yaml").write_text(json.dumps(spec))
    return folder / "spec.yaml"


def assert_same(first, second):
    """Values, coordinates and the order of dimensions."""
    first, second = (xr.open_zarr(x) if isinstance(x, Path) else x for x in (first, second))
    xr.testing.assert_equal(first, second)
    assert {name: each.dims for name, each in first.items()} == {
        name: each.dims for name, each in second.items()
    }


def done(store):
    try:
        return int(trials_done(Store(locate(store))).sum())
    except InputError:  # not there yet
        return 0


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    return []


def listening(process):
    """The addresses on which a process and its children listen."""
    sockets = (each for member in family(process) for each in member.net_connections())
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}


@contextmanager
def started(program, *arguments, log, **options):
    """A program of this environment, which is killed with all its children at the end."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with log.open("a") as file:
        # A shell's background job ignores Ctrl-C, and its children would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(
            command, stdout=file, stderr=file, start_new_session=True, **options
        )
        signal.signal(signal.SIGINT, before)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()
