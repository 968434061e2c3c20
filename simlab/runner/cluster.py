"""Tasks on a dask.distributed cluster, whose workers may come and go."""

import math
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import cloudpickle

from simlab.analysis.workers import as_client
from simlab.errors import InputError, RunError
from simlab.progress import note
from simlab.runner.native_threads import limit_this_thread, single_threaded_blas
from simlab.store.backend import Location
from simlab.versions import differences, versions

if TYPE_CHECKING:
    from distributed import Client

_LEAST_WINDOW = 256  # enough waiting tasks for an adaptive cluster to see that it should grow
_ATTEMPTS = 3
_OPENING = threading.Lock()


@contextmanager
def connect(address: str | None) -> Iterator["Client | None"]:
    """A client of the scheduler at an address. TLS settings come from dask's configuration."""
    if address is None:
        yield None
        return
    from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except OSError as error:
        raise RunError(f"cannot reach the scheduler at {address}: {error}") from error
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--scheduler {address}: {error}") from error
    with client:
        yield client


def check_reach(client: "Client", location: Location) -> None:
    """Make sure that the workers present see the store's place as the driver does."""
    token = uuid.uuid4().hex
    with location.marked(token):
        answers = as_client(client).run(location.check_mark, token, on_error="return")
    for worker, answer in answers.items():
        if answer is not None:
            raise RunError(
                f"worker {worker} cannot reach {location}: {answer}. "
                "Workers write the store themselves: use a shared folder or object storage"
            )


@contextmanager
def cluster_executor(context: Any, client: "Client") -> Iterator["_Cluster"]:
    client = as_client(client)
    try:
        client.run_on_scheduler(_import_tasks)
    except ImportError as error:
        raise RunError(
            f"the scheduler cannot import simlab: {error}. "
            "It unpacks every task, so install simlab there as on the workers"
        ) from error
    answers = client.run(versions, on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, Exception):
            raise RunError(f"worker {worker} cannot run simlab: {answer}")
        _require_versions(versions(), answer, worker)
    if not answers:
        note("Waiting for workers to join.")
    name = f"simlab-{uuid.uuid4().hex}"
    client.register_plugin(_parcel(cloudpickle.dumps(context), versions()), name=name)
    try:
        yield _Cluster(client, name)
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError, RuntimeError):  # a worker left meanwhile
                client.unregister_worker_plugin(name)


def _import_tasks() -> None:
    import simlab.runner.tasks  # noqa: F401


def _require_versions(ours: dict[str, str], theirs: dict[str, str], worker: str) -> None:
    if different := differences(ours, theirs):
        raise RunError(f"worker {worker} would give other numbers: it has {different}")


def _parcel(payload: bytes, driver_versions: dict[str, str]) -> Any:
    """A plug-in, as the scheduler hands one to every worker once, also to those who join late."""
    from distributed import WorkerPlugin

    class Parcel(WorkerPlugin):
        def open(self, worker: str) -> Any:
            if not hasattr(self, "context"):
                _require_versions(driver_versions, versions(), worker)
                single_threaded_blas()
                self.context = cloudpickle.loads(payload)
            return self.context

    return Parcel()


def _call(parcel: str, function: Callable[[Any, Any], Any], item: Any) -> Any:
    from distributed import get_worker

    worker = get_worker()
    with _OPENING:  # the first task unpacks the parcel for all the worker's threads
        context = worker.plugins[parcel].open(worker.address)  # type: ignore[attr-defined]
    limit_this_thread()
    return function(context, item)


def _room_on(tasks: int, dask_worker: Any) -> float:
    limit = dask_worker.memory_manager.memory_limit or math.inf
    free = limit - dask_worker.monitor.get_process_memory()
    return free / min(tasks, dask_worker.state.nthreads)


class _Cluster:
    def __init__(self, client: "Client", parcel: str) -> None:
        self.client, self.parcel = client, parcel

    @property
    def workers(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def room(self, tasks: int) -> float:
        """On the smallest worker that is present, by its own memory limit."""
        rooms = self.client.run(_room_on, tasks, on_error="ignore")
        return min(rooms.values(), default=math.inf)

    def map(self, function: Callable[[Any, Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        from distributed import KilledWorker, as_completed

        waiting = iter(items)
        running: dict[Any, tuple[Any, int]] = {}
        finished = as_completed(loop=self.client.loop)

        def submit(item: Any, attempt: int = 1) -> None:
            # A fresh key each time: the scheduler would answer a reused one from memory.
            call = partial(_call, self.parcel, function, item)
            future = self.client.submit(call, key=f"simlab-{uuid.uuid4().hex}")
            running[future] = item, attempt
            finished.add(future)

        def top_up() -> None:
            window = max(_LEAST_WINDOW, 4 * self.workers)
            for item in islice(waiting, max(0, window - len(running))):
                submit(item)

        try:
            top_up()
            for batch in finished.batches():
                for future in batch:
                    item, attempt = running.pop(future)
                    try:
                        yield future.result()
                    except KilledWorker as error:
                        # The task may be innocent: it only has to have been on workers that died.
                        if attempt == _ATTEMPTS:
                            raise RunError(f"workers keep dying: {error}") from error
                        submit(item, attempt + 1)
                top_up()
        except CancelledError as error:
            raise RunError("the scheduler was lost, or it cancelled the work") from error
        finally:
            for future in running:
                future.release()
