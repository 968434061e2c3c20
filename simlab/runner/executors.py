"""Running dask tasks on this machine's cores, or on a cluster."""

import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import cloudpickle
from dask.local import get_async
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from simlab.errors import InputError, RunError

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_WORKERS = 1024
_WINDOW = 1024  # tasks in one graph; the driver's memory does not grow past it
_ATTEMPTS = 3


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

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
) -> Iterator[Executor]:
    """`context` reaches each worker once. Use `processes` for code that holds Python's lock."""
    if client is not None:
        if workers is not None:
            raise InputError("`workers` counts local workers; a cluster has its own")
        from simlab.runner.cluster import cluster_executor

        with cluster_executor(context, client) as executor:
            yield executor
        return
    workers = local_workers(workers)
    local = (
        _Processes(context, workers) if processes and workers > 1 else _Threads(context, workers)
    )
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


def single_threaded_blas() -> threadpool_limits:
    """Tasks fill the cores already, and BLAS rounds differently with each thread count."""
    import scipy.linalg  # noqa: F401  (its own BLAS can be limited only once it is loaded)

    return threadpool_limits(1)


def _run_graph(pool: futures.Executor, workers: int, calls: dict[int, Any]) -> Iterator[Any]:
    """Yield (number, outcome) of each call, from dask's local scheduler."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    graph = {("simlab", f"{number:012}"): (call,) for number, call in calls.items()}

    def report(key: tuple[str, str], outcome: Any, *_: Any) -> None:
        finished.put((int(key[1]), outcome))

    def schedule() -> None:
        try:
            callbacks = [(None, None, None, report, None)]
            get_async(pool.submit, workers, graph, list(graph), callbacks=callbacks, chunksize=1)
        except BaseException as error:
            finished.put(error)

    threading.Thread(target=schedule, daemon=True).start()
    for _ in graph:
        if isinstance(event := finished.get(), BaseException):
            raise event
        yield event


def _windows(items: Iterable[Item]) -> Iterator[dict[int, Item]]:
    numbered = enumerate(items)
    while window := dict(islice(numbered, _WINDOW)):
        yield window


class _Threads:
    """Starts at once, and suits kernels that release Python's lock."""

    def __init__(self, context: Any, workers: int) -> None:
        self.context, self.workers = context, workers
        self.pool = futures.ThreadPoolExecutor(workers, "simlab")

    def map(self, function: Callable[[Any, Item], Outcome], items: Iterable[Item]) -> Iterator[Any]:
        for window in _windows(items):
            calls = {
                number: partial(function, self.context, item) for number, item in window.items()
            }
            yield from (outcome for _, outcome in _run_graph(self.pool, self.workers, calls))

    def abandon(self) -> None:
        self.pool.shutdown(cancel_futures=True)


class _Processes:
    """loky's processes do not import the main module, so a script needs no `__main__` guard."""

    def __init__(self, context: Any, workers: int) -> None:
        self.payload, self.workers = cloudpickle.dumps(context), workers
        self.pool = self._start()

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(
            self.workers,
            initializer=_adopt,
            initargs=(self.payload, os.getpid()),
        )

    def map(self, function: Callable[[Any, Item], Outcome], items: Iterable[Item]) -> Iterator[Any]:
        for window in _windows(items):
            calls = {number: partial(_call, function, item) for number, item in window.items()}
            deaths = 0
            while calls:
                try:
                    for number, outcome in _run_graph(self.pool, self.workers, calls):
                        deaths = 0
                        del calls[number]
                        yield outcome
                except futures.BrokenExecutor as error:
                    if (deaths := deaths + 1) == _ATTEMPTS:
                        raise RunError(f"worker processes keep dying: {error}") from error
                    self.abandon()
                    self.pool = self._start()

    def abandon(self) -> None:
        self.pool.shutdown(kill_workers=True)


_context: Any = None


def _adopt(payload: bytes, driver: int) -> None:
    global _context
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    threading.Thread(target=_end_with, args=(driver,), daemon=True).start()
    _context = cloudpickle.loads(payload)
    single_threaded_blas()


def _end_with(driver: int) -> None:
    """A killed driver cannot stop its workers."""
    while os.getppid() == driver:
        time.sleep(0.5)
    os._exit(1)


def _call(function: Callable[[Any, Item], Outcome], item: Item) -> Outcome:
    return function(_context, item)
