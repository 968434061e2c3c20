"""Where a store lives: a folder, or a prefix on object storage."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import zarr.abc.store
import zarr.storage
from filelock import FileLock, Timeout

from simlab.errors import InputError

StorePath = str | os.PathLike[str]


class Location(ABC):
    can_replace: bool
    """Whether a store can be built beside this one and then take its place."""

    @property
    @abstractmethod
    def address(self) -> str:
        """What `locate` turns back into this location."""

    @abstractmethod
    def zarr_store(self, read_only: bool = False) -> zarr.abc.store.Store: ...

    @abstractmethod
    def is_empty(self) -> bool: ...

    @abstractmethod
    def has(self, key: str) -> bool: ...

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer, or raise `InputError`."""

    @abstractmethod
    def replacement(self) -> AbstractContextManager["Location"]:
        """An empty place to build in. On success, what was built is the store at this location."""

    @abstractmethod
    def marked(self, token: str) -> AbstractContextManager[None]:
        """Leave a mark by which workers can tell that they see the same place."""

    @abstractmethod
    def check_mark(self, token: str) -> None:
        """Raise unless this process sees the mark and may write here."""

    @abstractmethod
    def free_bytes(self) -> int | None: ...

    @abstractmethod
    def tidy(self) -> None:
        """Remove what killed writers left behind."""

    def busy(self) -> InputError:
        return InputError(f"{self}: another simlab is writing to this store; wait for it to end")


def locate(path: StorePath) -> Location:
    scheme, separator, rest = os.fspath(path).partition("://")
    if not separator or scheme == "file":
        # zarr writes atomically to a path, but not to a file:// URL.
        return Folder(Path(rest or path).expanduser().resolve())
    if scheme != "s3":
        raise InputError(f"{path}: a store is a folder or an s3:// address")
    try:
        from simlab.store.bucket import Bucket
    except ModuleNotFoundError:
        raise InputError(f"{path}: object storage needs simlab's `s3` extra") from None
    return Bucket(os.fspath(path).rstrip("/"))


@dataclass(frozen=True)
class Folder(Location):
    path: Path
    can_replace = True

    def __str__(self) -> str:
        inside = self.path.is_relative_to(Path.cwd())
        return str(self.path.relative_to(Path.cwd()) if inside else self.path)

    @property
    def address(self) -> str:
        return str(self.path)

    def zarr_store(self, read_only: bool = False) -> zarr.abc.store.Store:
        return zarr.storage.LocalStore(self.path, read_only=read_only)

    def is_empty(self) -> bool:
        return not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir()))

    def has(self, key: str) -> bool:
        return (self.path / key).is_file()

    def delete(self, key: str) -> None:
        (self.path / key).unlink(missing_ok=True)

    def free_bytes(self) -> int:
        return shutil.disk_usage(next(each for each in self.path.parents if each.exists())).free

    def tidy(self) -> None:
        for leftover in self.path.rglob("*.partial"):
            leftover.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        # The lock is beside the store, as growing replaces the folder. A kill releases it.
        lock = FileLock(self._beside("lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise self.busy() from None
        except OSError as error:
            raise InputError(f"{self}: cannot write there: {error.strerror}") from None
        try:
            self._settle()
            yield
        finally:
            lock.release()

    @contextmanager
    def replacement(self) -> Iterator["Folder"]:
        try:
            yield Folder(self._beside("building"))
            self._beside("building").rename(self._beside("ready"))
        finally:
            self._settle()

    def _settle(self) -> None:
        """Finish a replacement that is ready and drop one that is not. Safe to kill and repeat."""
        ready, old = self._beside("ready"), self._beside("old")
        if ready.exists():
            with suppress(FileNotFoundError):
                self.path.rename(old)
            ready.rename(self.path)
        for leftover in (old, self._beside("building")):
            if leftover.exists():
                shutil.rmtree(leftover)

    @contextmanager
    def marked(self, token: str) -> Iterator[None]:
        self._beside("mark").write_text(token)
        try:
            yield
        finally:
            self._beside("mark").unlink()

    def check_mark(self, token: str) -> None:
        mark = self._beside("mark")
        if not mark.is_file() or mark.read_text() != token:
            raise FileNotFoundError(f"it does not share the folder {self.path.parent}")
        if not os.access(self.path.parent, os.W_OK):
            raise PermissionError(f"it may not write in {self.path.parent}")

    def _beside(self, suffix: str) -> Path:
        return self.path.parent / f".{self.path.name}.simlab-{suffix}"
