"""Running dask tasks on this machine's cores, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from dask.system import CPU_COUNT

from simlab.errors import InputError, RunError
from simlab.runner.local import Processes, Threads
from simlab.runner.native_threads import single_threaded_blas

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_WORKERS = 1024


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    def room(self, tasks: int) -> float:
        """The bytes of memory that each task may take, if there are this many to run."""

    def map(
        self, function: Callable[[Any, Item], Outcome], items: Iterable[Item]
    ) -> Iterator[Outcome]:
        """`function(context, item)` for each item, as they finish. A task may be run twice."""


@contextmanager
def open_executor(
    context: Any,
    *,
    workers: int | None = None,
    client: "Client | None" = None,
    processes: bool = False,
    seconds: float | None = None,
) -> Iterator[Executor]:
    """`context` reaches each worker once. Use `processes` for code that holds Python's lock.

    On local threads, `map` raises `OutOfTime` once the executor has been open for `seconds`.
    """
    opened: AbstractContextManager[Executor]
    if client is None:
        workers = local_workers(workers)
        if processes and workers > 1:
            opened = _using(Processes(context, workers))
        else:
            opened = _using(Threads(context, workers, seconds))
    elif workers is None:
        from simlab.runner.cluster import cluster_executor

        opened = cluster_executor(context, client)
    else:
        raise InputError("`workers` counts local workers; a cluster has its own")
    try:
        with opened as executor:
            yield executor
    except MemoryError as error:
        raise RunError(
            f"out of memory: {str(error) or 'an allocation failed'}. "
            "Use fewer workers, or allow more memory"
        ) from error


@contextmanager
def _using(local: Threads | Processes) -> Iterator[Executor]:
    """Limit BLAS while local workers are in use, and end them afterwards."""
    try:
        with single_threaded_blas():
            yield local
    except BaseException:
        local.abandon()
        raise
    local.pool.shutdown()


def local_workers(asked: int | None) -> int:
    if asked is not None and not 1 <= asked <= _MOST_WORKERS:
        raise InputError(f"workers: must be from 1 to {_MOST_WORKERS}, not {asked}")
    return asked or CPU_COUNT
