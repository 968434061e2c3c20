"""Faults in the user's code that would spoil a whole study, found before it starts."""

import math
import pickle
import random
import sys
import time
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from simlab.errors import RunError
from simlab.runner.executors import Executor
from simlab.science.cell import Cell
from simlab.science.outputs.base import Column
from simlab.science.simulation import simulate
from simlab.spec.study import Study
from simlab.store.layout import Outputs

_EARLY_TRIALS = 64
_TASKS = 32
_TASK_SECONDS = 0.5


def tracebacks(cell: Cell, trials: range, columns: Iterable[Column]) -> dict[Column, str]:
    """Run some trials, and give a traceback for each column that failed in any."""
    values = {column: np.empty(len(trials), np.float32) for column in columns}
    return {failure.column: failure.traceback for failure in simulate(cell, trials, values)}


def require_a_success(study: Study, executor: Executor, suspects: set[Column]) -> None:
    """Stop the study if one of these columns fails in every early trial of every cell."""
    cells = range(len(study.cells))
    groups = (cells[first::_TASKS] for first in cells[:_TASKS])
    found = list(executor.map(partial(_always_failing, suspects), groups))
    for column in study.columns:
        if all(column in failed for failed in found):
            name = " / ".join(Outputs.of(study).name(column))
            raise RunError(
                f"{name} failed in every trial that was tried, like this:\n{found[0][column]}"
            )


def _always_failing(suspects: set[Column], study: Study, cells: range) -> dict[Column, str]:
    """Each cell runs its share of the early trials, and the rest of them if they are quick."""
    share = math.ceil(_EARLY_TRIALS / len(study.cells))
    deadline = time.monotonic() + _TASK_SECONDS
    failed = dict.fromkeys(suspects, "")
    for trial in range(min(_EARLY_TRIALS, study.experiment.trials)):
        for cell in cells:
            if not failed or (trial >= share and time.monotonic() > deadline):
                return failed
            failed = tracebacks(study.cells[cell], range(trial, trial + 1), failed)
    return failed


def warn_of_global_randomness(executor: Executor, cell: int) -> None:
    if any(list(executor.map(_uses_global_randomness, [cell]))):
        warnings.warn(
            "your code draws from NumPy's or Python's global generator, so the seed does not fix "
            "its results; draw from the `rng` that it is given",
            stacklevel=2,
        )


def _uses_global_randomness(study: Study, cell: int) -> bool:
    """dask's own threads draw from Python's generator, so only this thread's calls to it count."""
    generator, was_called = random.random.__self__, False  # type: ignore[attr-defined]

    def watch(frame: Any, event: str, function: Any) -> None:
        nonlocal was_called
        if event == "c_call" and getattr(function, "__self__", None) is generator:
            was_called = True

    def numpy_state() -> bytes:
        return pickle.dumps(np.random.get_state())  # noqa: NPY002

    python_before, numpy_before, profiler = random.getstate(), numpy_state(), sys.getprofile()
    sys.setprofile(watch)
    try:
        tracebacks(study.cells[cell], range(1), study.columns)
    finally:
        sys.setprofile(profiler)
    return (was_called and random.getstate() != python_before) or numpy_state() != numpy_before
