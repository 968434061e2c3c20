"""A few trials before the run, to learn what one costs and whether the user's code works."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.runner import vetting
from simlab.runner.executors import Executor
from simlab.runner.memory import check_memory
from simlab.science.outputs.base import Column
from simlab.spec.study import Study

_ENOUGH_SECONDS = 0.004
_MOST_TIMED_CELLS = 16


class Timing(NamedTuple):
    """Of one cell."""

    per_cell: float
    per_trial: float
    failed: set[Column]
    """The columns that failed in its first trial."""


@dataclass(frozen=True)
class Pace:
    """Seconds of one worker."""

    per_cell: float
    per_trial: float
    """In the dearest cell that was timed."""
    typical_per_trial: float

    @classmethod
    def of(cls, timings: Sequence[Timing]) -> "Pace":
        per_cell, per_trial, _ = zip(*timings, strict=True)
        return cls(min(per_cell), max(per_trial), float(np.mean(per_trial)))

    def seconds(self, cells: int, trials: int) -> float:
        return cells * (self.per_cell + trials * self.typical_per_trial)


def measure(study: Study, executor: Executor) -> Pace:
    """Refuses a study that cannot fit in memory, or that has code which always fails."""
    check_memory(study, executor.room)
    return Pace.of(list(rehearse(study, executor)))


def rehearse(study: Study, executor: Executor) -> Iterator[Timing]:
    """Yield the timings of a few cells as they come, and then vet the user's code."""
    cells, suspects = _telling_cells(study), set(study.columns)
    for timing in executor.map(_time_cell, cells):
        suspects &= timing.failed
        yield timing
    if suspects:
        vetting.require_a_success(study, executor, suspects)
    if study.runs_user_code:
        vetting.warn_of_global_randomness(executor, cells[0])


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


def _try(study: Study, cell: int, trials: range) -> tuple[float, set[Column]]:
    """The seconds that some trials take, and the columns that failed in any."""
    # On a busy machine the wall clock would cut the store into tiny chunks; but user code may wait.
    clock = time.perf_counter if study.runs_user_code else time.thread_time
    started = clock()
    failed = vetting.tracebacks(study.cells[cell], trials, study.columns)
    return clock() - started, set(failed)


def _time_cell(study: Study, cell: int) -> Timing:
    seconds, failed = _try(study, cell, range(1))
    if seconds > _ENOUGH_SECONDS:  # it may have been compiling
        seconds, _ = _try(study, cell, range(1))
    first, trials = seconds, 1
    # Until the trials stand out from a batch's fixed cost, which would else be charged to each.
    enough = first + max(_ENOUGH_SECONDS, 0.75 * first)
    while seconds < enough and first < 1 and trials < study.experiment.trials:
        trials = min(trials * (8 if first < 0.1 else 2), study.experiment.trials)
        seconds, _ = _try(study, cell, range(trials))
    further = max(seconds, 1e-9) / trials
    return Timing(max(0.0, first - further), further, failed)
