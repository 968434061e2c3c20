"""The memory that a study needs, and the memory that there is.

The need is a rough figure from the sizes of the sample and the fits. One machine has the least of
its physical memory, a container's limit and `ulimit -v`. A cluster has each worker's own limit.
"""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import psutil

from simlab.errors import InputError
from simlab.science.cell import Cell
from simlab.science.simulation import batch_length
from simlab.spec.study import Study

# Python with the numerical stack and its kernels, and the block that is being filled.
_PROCESS_BYTES = 350 * 10**6
# A smaller batch fits wherever Python does, and finding the limits takes a second of imports.
_NEGLIGIBLE_BYTES = 10**8


class Need(NamedTuple):
    """Bytes of one task."""

    samples: int
    """A batch's samples, which it cannot do without."""
    working: int
    """Roughly what drawing and fitting add: a copy of the samples, and the rules' own figure."""

    @classmethod
    def of(cls, study: Study) -> "Need":
        """In the most demanding cells."""
        return cls(*map(max, zip(*map(_need_of_cell, study.cells), strict=True)))

    @property
    def per_worker(self) -> int:
        return _PROCESS_BYTES + self.samples + self.working


def _need_of_cell(cell: Cell) -> Need:
    space, length = cell.setting.space, batch_length(cell)
    # Each class has a prior, a probability, a count and a threshold for drawing in each bin.
    sample = space.size * (
        24 * cell.setting.classes if space.discrete else 8 * cell.setting.sampling.n
    )
    fit = max(rule.working_bytes(cell.setting) for rule in cell.rules)
    return Need(length * sample, length * (sample + fit))


def check_memory(study: Study, room: Callable[[int], float]) -> None:
    """Refuse a study that cannot fit, and warn of one that may not.

    `room(tasks)` is the bytes that each task may take, if there are that many to run.
    """
    need = Need.of(study)
    if need.samples + need.working < _NEGLIGIBLE_BYTES:
        return
    free = max(0.0, room(len(study.cells) * study.experiment.trials))
    if need.samples + need.working <= free:
        return
    message = (
        f"a worker needs about {need.per_worker / 1e9:,.1f} GB of memory, with "
        f"{need.samples / 1e9:,.1f} GB for a sample, but each has room for {free / 1e9:,.1f} GB; "
        "use fewer points, features, bins or workers, or allow more memory"
    )
    if need.samples > free:
        raise study.experiment._origin.explain(InputError(message, ("sample", "n")))
    warnings.warn(f"the study may run out of memory: {message}", stacklevel=2)


def processes_fit(study: Study, workers: int) -> bool:
    return Need.of(study).per_worker < local_room(workers, workers, processes=True)


def local_room(workers: int, tasks: int, *, processes: bool) -> float:
    """Bytes for each task that runs. Threads share the limits of their process."""
    from distributed.system import memory_limit  # of the machine, or of its container

    at_once, used = min(workers, tasks), psutil.Process().memory_info()
    machine, process = memory_limit() - used.rss, _address_limit() - used.vms
    return min(machine / at_once, process if processes else process / at_once)


def _address_limit() -> float:
    """What `ulimit -v` allows."""
    if not psutil.LINUX:  # other systems do not enforce it
        return math.inf
    limit, _ = psutil.Process().rlimit(psutil.RLIMIT_AS)
    return math.inf if limit == psutil.RLIM_INFINITY else limit
