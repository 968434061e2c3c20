"""Stores on S3-compatible object storage, configured by the usual AWS_* environment variables."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

import zarr.abc.store
import zarr.storage
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from simlab.errors import RunError
from simlab.store.location import Location

_LEASE, _MARK = "_simlab/lease", "_simlab/mark"
RENEWAL_SECONDS = 1.0
_RENEWALS_MISSED_BY_THE_DEAD = 8


@lru_cache(maxsize=8)
def _connect(url: str, endpoint: str) -> S3Store:
    return S3Store.from_url(
        url,
        client_options={"allow_http": endpoint.startswith("http://")},
        retry_config={"max_retries": 8, "retry_timeout": timedelta(seconds=60)},
    )


@dataclass(frozen=True)
class Bucket(Location):
    url: str
    can_replace = False

    def __str__(self) -> str:
        return self.url

    @property
    def address(self) -> str:
        return self.url

    @property
    def _objects(self) -> S3Store:
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        return _connect(self.url, endpoint)

    def zarr_store(self, read_only: bool = False) -> zarr.abc.store.Store:
        return zarr.storage.ObjectStore(self._objects, read_only=read_only)

    def is_empty(self) -> bool:
        return next(self._keys(), None) is None

    def has(self, key: str) -> bool:
        try:
            with self._plain_errors():
                self._objects.head(key)
        except FileNotFoundError:
            return False
        return True

    def delete(self, key: str) -> None:
        self._objects.delete(key)

    def free_bytes(self) -> None:
        return None

    def tidy(self) -> None:
        """An object is written whole or not at all, so nothing is left behind."""

    @contextmanager
    def replacement(self) -> Iterator[Location]:
        """There is no rename, so build in place. The root goes last: it shows whose the rest is."""
        keys = sorted(self._keys(), key=lambda key: key != "_simlab/zarr.json")
        for key in (*(key for key in keys if key != "zarr.json"), "zarr.json"):
            self.delete(key)
        yield self

    @contextmanager
    def marked(self, token: str) -> Iterator[None]:
        self._objects.put(_MARK, token.encode())
        try:
            yield
        finally:
            self.delete(_MARK)

    def check_mark(self, token: str) -> None:
        if bytes(self._objects.get(_MARK).bytes()) != token.encode():
            raise FileNotFoundError(f"it sees another {self}")
        self._objects.put(_MARK, token.encode())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A lease: an object that its holder keeps rewriting, on condition of its ETag."""
        with self._plain_errors():
            held = [self._take_lease()]
            stop = threading.Event()
            renewal = threading.Thread(target=self._keep_lease, args=(held, stop), daemon=True)
            renewal.start()
            try:
                yield
            finally:
                stop.set()
                renewal.join()
                with suppress(BaseError, FileNotFoundError):
                    if self._objects.head(_LEASE)["e_tag"] == held[0]:
                        self.delete(_LEASE)

    def _take_lease(self) -> str | None:
        try:
            if not self.has(_LEASE):
                return self._objects.put(_LEASE, uuid.uuid4().bytes, mode="create")["e_tag"]
            # Watching for a renewal, not reading a time, needs no agreement between clocks.
            seen = self._objects.head(_LEASE)["e_tag"]
            for _ in range(_RENEWALS_MISSED_BY_THE_DEAD):
                time.sleep(RENEWAL_SECONDS)
                if not self.has(_LEASE) or self._objects.head(_LEASE)["e_tag"] != seen:
                    raise self.busy()
            return self._renew(seen)
        except (AlreadyExistsError, PreconditionError):
            raise self.busy() from None

    def _keep_lease(self, held: list[str | None], stop: threading.Event) -> None:
        while not stop.wait(RENEWAL_SECONDS):
            # If the lease was lost, the new writer's claim on the store stops this one's tasks.
            with suppress(BaseError, FileNotFoundError):
                held[0] = self._renew(held[0])

    def _renew(self, e_tag: str | None) -> str | None:
        return self._objects.put(_LEASE, uuid.uuid4().bytes, mode={"e_tag": e_tag})["e_tag"]

    def _keys(self) -> Iterator[str]:
        with self._plain_errors():
            for page in self._objects.list():
                yield from (each["path"] for each in page if each["path"] not in (_LEASE, _MARK))

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            raise RunError(f"{self}: {str(error).splitlines()[0]}") from error
