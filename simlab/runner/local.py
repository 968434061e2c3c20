"""Tasks on this machine's threads or processes, under dask's local scheduler."""

import math
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import cloudpickle
import psutil
from dask.local import get_async

from simlab.errors import RunError
from simlab.runner.memory import local_room
from simlab.runner.native_threads import WORKER_ENVIRONMENT, limit_this_thread, single_threaded_blas

_WINDOW = 1024  # tasks in one graph; the driver's memory does not grow past it
_ATTEMPTS = 3
_POLL_SECONDS = 0.2
_GRACE_SECONDS = 3.0  # enough for a running task to finish its block

Function = Callable[[Any, Any], Any]


class OutOfTime(RunError):
    """The executor's time limit passed with tasks unfinished."""


class Threads:
    """Starts at once, and suits kernels that release Python's lock."""

    def __init__(self, context: Any, workers: int, seconds: float | None = None) -> None:
        self.context, self.workers = context, workers
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.pool = _DaemonThreads()

    def room(self, tasks: int) -> float:
        return local_room(self.workers, tasks, processes=False)

    def map(self, function: Function, items: Iterable[Any]) -> Iterator[Any]:
        for window in _windows(items):
            calls = {
                number: partial(_call, function, self.context, item)
                for number, item in window.items()
            }
            for _, outcome in _run_graph(self.pool, self.workers, calls, self.deadline):
                yield outcome

    def abandon(self) -> None:
        self.pool.shutdown()


class _DaemonThreads(futures.Executor):
    """A thread for each task. Python cannot exit while a task of its own thread pool hangs."""

    def __init__(self) -> None:
        self.running: set[futures.Future[Any]] = set()
        self.is_shut = False

    def submit(self, function: Any, /, *arguments: Any, **options: Any) -> futures.Future[Any]:
        def work() -> None:
            try:
                future.set_result(function(*arguments, **options))
            except BaseException as error:
                future.set_exception(error)

        if self.is_shut:
            raise futures.CancelledError
        future: futures.Future[Any] = futures.Future()
        self.running.add(future)
        future.add_done_callback(self.running.discard)
        threading.Thread(target=work, name="simlab", daemon=True).start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """A task that outlasts the grace is left behind, like one on a remote worker."""
        self.is_shut = True
        futures.wait(self.running.copy(), _GRACE_SECONDS if wait else 0)


class Processes:
    """loky's processes do not import the main module, so a script needs no `__main__` guard."""

    def __init__(self, context: Any, workers: int) -> None:
        self.payload, self.workers = cloudpickle.dumps(context), workers
        self.pool = self._start()

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(
            self.workers,
            env=WORKER_ENVIRONMENT,
            initializer=_adopt,
            initargs=(self.payload, os.getpid()),
        )

    def room(self, tasks: int) -> float:
        return local_room(self.workers, tasks, processes=True)

    def map(self, function: Function, items: Iterable[Any]) -> Iterator[Any]:
        for window in _windows(items):
            calls = {
                number: partial(_call_adopted, function, item) for number, item in window.items()
            }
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


def _run_graph(
    pool: futures.Executor, workers: int, calls: dict[int, Any], deadline: float | None = None
) -> Iterator[Any]:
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
        if isinstance(event := _next_event(finished, deadline), BaseException):
            raise event
        yield event


def _next_event(events: queue.SimpleQueue[Any], deadline: float | None) -> Any:
    """It waits in short spells, since on Windows Ctrl-C does not break into a wait."""
    while True:
        left = math.inf if deadline is None else max(0.0, deadline - time.monotonic())
        with suppress(queue.Empty):
            return events.get(timeout=min(left, _POLL_SECONDS))
        if left <= _POLL_SECONDS:
            raise OutOfTime("the time limit has passed")


def _windows(items: Iterable[Any]) -> Iterator[dict[int, Any]]:
    numbered = enumerate(items)
    while window := dict(islice(numbered, _WINDOW)):
        yield window


def _call(function: Function, context: Any, item: Any) -> Any:
    limit_this_thread()
    return function(context, item)


_context: Any = None


def _adopt(payload: bytes, driver: int) -> None:
    global _context
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle
    threading.Thread(target=_end_with, args=(driver,), daemon=True).start()
    _context = cloudpickle.loads(payload)
    single_threaded_blas()


def _end_with(driver: int) -> None:
    """A killed driver cannot stop its workers. On Windows, `os.getppid` would not notice it."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(driver)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _call_adopted(function: Function, item: Any) -> Any:
    return _call(function, _context, item)
