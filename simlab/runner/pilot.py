"""A few trials before the run, to learn what one costs and whether any can succeed."""

import pickle
import random
import time
import warnings
from dataclasses import dataclass

import numpy as np

from simlab.errors import RunError
from simlab.runner.executors import Executor
from simlab.science.simulation import Failure, simulate
from simlab.spec.study import Study

_ENOUGH_SECONDS = 0.004
_MOST_TIMED_CELLS = 16
_HOPELESS_CELLS, _HOPELESS_TRIALS = 32, 64


@dataclass(frozen=True)
class Cost:
    """Seconds of one worker."""

    per_cell: float
    per_trial: float
    """In the dearest cell that was timed."""
    typical_per_trial: float

    def seconds(self, cells: int, trials: int) -> float:
        return cells * (self.per_cell + trials * self.typical_per_trial)


def measure(study: Study, executor: Executor) -> Cost:
    timings = list(executor.map(_time_cell, _telling_cells(study)))
    if all(failure for _, _, failure in timings):
        _require_a_success(study, executor)
    if study.runs_user_code and any(
        executor.map(_uses_global_randomness, _telling_cells(study)[:1])
    ):
        warnings.warn(
            "your code draws from NumPy's or Python's global generator, so the seed does not fix "
            "its results; draw from the `rng` that it is given",
            stacklevel=2,
        )
    first, further, _ = zip(*timings, strict=True)
    return Cost(min(first), max(further), float(np.mean(further)))


def _telling_cells(study: Study) -> list[int]:
    """The cell that looks dearest, and its neighbours at the ends of each axis or at each label."""
    shape = study.sweep.shape
    sizes = [(1 + cell.setting.sampling.n) * cell.setting.space.size for cell in study.cells]
    dearest = np.unravel_index(len(sizes) - 1 - np.argmax(sizes[::-1]), shape)
    numbers = np.arange(len(sizes)).reshape(shape)
    chosen = [numbers[dearest]]
    for place, labels in enumerate(study.axes.values()):
        line = np.moveaxis(numbers, place, -1)[dearest[:place] + dearest[place + 1 :]]
        chosen += list(line) if isinstance(labels[0], str) else [line[0], line[-1]]
    return list(dict.fromkeys(map(int, chosen)))[:_MOST_TIMED_CELLS]


def _try(study: Study, cell: int, trials: range) -> tuple[float, Failure | None]:
    """The seconds that some trials take, and a failure if no rule gave a true error in any."""
    values = {column: np.empty(len(trials), np.float32) for column in study.columns}
    # On a busy machine the wall clock would cut the store into tiny chunks; but user code may wait.
    clock = time.perf_counter if study.runs_user_code else time.thread_time
    started = clock()
    failures = simulate(study.cells[cell], trials, values)
    seconds = clock() - started
    true_errors = [each for column, each in values.items() if column.variable == "true_error"]
    return seconds, failures[0] if failures and np.isnan(true_errors).all() else None


def _time_cell(study: Study, cell: int) -> tuple[float, float, Failure | None]:
    seconds, failure = _try(study, cell, range(1))
    if seconds > _ENOUGH_SECONDS:  # it may have been compiling
        seconds, _ = _try(study, cell, range(1))
    first, trials = seconds, 1
    # Until the trials stand out from a batch's fixed cost, which would else be charged to each.
    enough = first + max(_ENOUGH_SECONDS, 0.75 * first)
    while seconds < enough and first < 1 and trials < study.experiment.trials:
        trials = min(trials * (8 if first < 0.1 else 2), study.experiment.trials)
        seconds, _ = _try(study, cell, range(trials))
    further = max(seconds, 1e-9) / trials
    return max(0.0, first - further), further, failure


def _uses_global_randomness(study: Study, cell: int) -> bool:
    def state() -> bytes:
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    before = state()
    _try(study, cell, range(1))
    return state() != before


def _first_failure(study: Study, cell: int) -> Failure | None:
    """A failure, unless some early trial succeeds."""
    failure = None
    for trial in range(min(_HOPELESS_TRIALS, study.experiment.trials)):
        if (failure := _try(study, cell, range(trial, trial + 1))[1]) is None:
            break
    return failure


def _require_a_success(study: Study, executor: Executor) -> None:
    cells = np.unique(np.linspace(0, len(study.cells) - 1, _HOPELESS_CELLS).astype(int)).tolist()
    failures = list(executor.map(_first_failure, cells))
    if all(failures) and failures[0]:
        raise RunError(f"every trial that was tried failed, like this:\n{failures[0].traceback}")
