"""A lock on object storage: an object that its holder keeps rewriting, on condition of its ETag."""

import threading
import time
import uuid
from contextlib import suppress
from typing import Any

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

KEY = "_simlab/lease"
RENEWAL_SECONDS = 1.0
_RENEWALS_MISSED_BY_THE_DEAD = 8


class Lease:
    def __init__(self, objects: S3Store) -> None:
        self._objects, self._owner = objects, uuid.uuid4().hex.encode()
        self._e_tag: str | None = None
        self._stop = threading.Event()
        self._renewal = threading.Thread(target=self._keep, daemon=True)

    def acquire(self) -> bool:
        """Take the lease if it is free or its holder is dead, and keep it until `release`."""
        if seen := self._read():
            # Watching for a renewal, not reading a time, needs no agreement between clocks.
            for _ in range(_RENEWALS_MISSED_BY_THE_DEAD):
                time.sleep(RENEWAL_SECONDS)
                if self._read() != seen:
                    return False
        if is_held := self._put({"e_tag": seen[1]} if seen else "create"):
            self._renewal.start()
        return is_held

    def release(self) -> None:
        self._stop.set()
        self._renewal.join()
        with suppress(BaseError, OSError):  # it lapses by itself
            if self._is_ours():
                self._objects.delete(KEY)

    def _keep(self) -> None:
        while not self._stop.wait(RENEWAL_SECONDS):
            # If the lease was lost, the new writer's claim on the store stops this one's tasks.
            with suppress(BaseError, OSError):
                self._put({"e_tag": self._e_tag})

    def _put(self, condition: Any) -> bool:
        body = self._owner + uuid.uuid4().hex.encode()  # a new body makes a new ETag
        try:
            self._e_tag = self._objects.put(KEY, body, mode=condition)["e_tag"]
        except (AlreadyExistsError, PreconditionError):
            # A write can land and still be answered with an error. Its retry then conflicts.
            return self._is_ours()
        return True

    def _is_ours(self) -> bool:
        """Read the lease back, and take up its ETag if this is its owner."""
        if (found := self._read()) and found[0].startswith(self._owner):
            self._e_tag = found[1]
            return True
        return False

    def _read(self) -> tuple[bytes, str | None] | None:
        try:
            answer = self._objects.get(KEY)
        except FileNotFoundError:
            return None
        e_tag = answer.meta["e_tag"]
        return bytes(answer.bytes()), e_tag
