"""Small tools that many tests share."""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from simlab.cli.app import main
from simlab.science.simulation import simulate
from simlab.spec.study import prepare

ROOT = Path(__file__).parents[1]
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "worker_dashboard_address": "127.0.0.1:0",
}


def reference(name):
    """Right answers that were computed independently of simlab."""
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def shared_data(name):
    """A real data set that the project may not ship."""
    folder = os.environ.get("SIMLAB_TEST_DATA")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"{name} is not in SIMLAB_TEST_DATA; CONTRIBUTING.md says where to get it")
    return Path(folder, name).absolute()


def simulate_in_memory(spec, trials, first=0):
    """The first cell's results in float64, by variable, with the trials along the last axis."""
    study = prepare(spec)
    columns = {column: np.empty(trials) for column in study.columns}
    failures = simulate(study.cells[0], range(first, first + trials), columns)
    assert not failures, failures[0].traceback
    results = {}
    for variable in study.variables:
        own = [column for column in columns if column.variable == variable]
        shape = [last + 1 for last in own[-1].position]
        results[variable] = np.array([columns[column] for column in own]).reshape(*shape, trials)
    return results


def assert_mean(values, expected, reference_se=0.0):
    """The mean of independent values is within 4 standard errors of what is expected."""
    se = np.hypot(np.std(values, ddof=1) / np.sqrt(len(values)), reference_se)
    assert abs(np.mean(values) - expected) <= 4 * se + 1e-12, (np.mean(values), expected, se)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def cli(*arguments):
    """Run a command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return Outcome(stop.value.code or 0, out.getvalue(), err.getvalue())
