"""Mapping a function in order, on this machine's cores or on a dask cluster."""

import io
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle
from dask.system import CPU_COUNT

from simlab.errors import InputError, RunError
from simlab.store.location import Location, locate

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_LEAST_WINDOW = 32  # a cluster may have no workers yet, and grows only if tasks wait


def map_in_order(
    function: Callable[[Item], Outcome], items: Iterable[Item], client: "Client | None" = None
) -> Generator[Outcome, None, None]:
    """Only a few tasks a worker are under way at once, so memory does not grow with the items."""
    if client is None:
        with ThreadPoolExecutor(CPU_COUNT) as pool:
            yield from _in_order(lambda item: pool.submit(function, item), items, 2 * CPU_COUNT)
        return
    from distributed import KilledWorker

    cluster = as_client(client)
    # The function holds the selection, so it is one task's result and reaches each worker once.
    packed = cluster.submit(bytes, _pack(function), key=_key("selection"))
    window = max(_LEAST_WINDOW, 4 * sum(cluster.nthreads().values()))
    try:
        yield from _in_order(
            lambda item: cluster.submit(partial(_call, item), packed, key=_key("reduce")),
            items,
            window,
        )
    except KilledWorker as error:
        raise RunError(f"workers keep dying: {error}") from error
    except CancelledError as error:
        raise RunError("the scheduler was lost, or it cancelled the work") from error


def as_client(client: Any) -> "Client":
    """A cluster object serves as well as its client."""
    found = _client_of(client) if hasattr(client, "get_client") else client
    if not hasattr(found, "nthreads"):
        raise InputError(f"client: must be a dask.distributed client or cluster, not {client!r}")
    return found


@lru_cache(maxsize=4)
def _client_of(cluster: Any) -> "Client":
    """The cluster's own `get_client` would send all the user's later dask work there too."""
    from distributed import Client

    return Client(cluster, set_as_default=False)


def _in_order(
    submit: Callable[[Item], Any], items: Iterable[Item], window: int
) -> Generator[Any, None, None]:
    waiting: deque[Any] = deque()
    try:
        for item in items:
            waiting.append(submit(item))
            if len(waiting) == window:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def _key(name: str) -> str:
    """A fresh one each time: the scheduler would answer a reused key from memory."""
    return f"simlab-{name}-{uuid.uuid4().hex}"


class _Packer(cloudpickle.Pickler):
    """Has each worker look for the stores that it is to read.

    To a worker that cannot see a store, it would seem that no trial had been run.
    """

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Location):
            return _reach, (value.address,)
        return super().reducer_override(value)


def _reach(address: str) -> Location:
    if (location := locate(address)).is_empty():
        raise RunError(
            f"a worker finds no store at {address}. "
            "Workers read the store themselves: use a shared folder or object storage"
        )
    return location


def _pack(function: Callable[[Any], Any]) -> bytes:
    buffer = io.BytesIO()
    _Packer(buffer).dump(function)
    return buffer.getvalue()


_unpack = lru_cache(maxsize=1)(pickle.loads)


def _call(item: Any, packed: bytes) -> Any:
    return _unpack(packed)(item)
