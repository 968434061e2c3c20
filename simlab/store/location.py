"""Where a store lives: a folder, or a prefix on object storage."""

import os
import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import url2pathname

from filelock import FileLock, Timeout

from simlab.errors import InputError
from simlab.store import swapping

StorePath = str | os.PathLike[str]
PARTIAL = re.compile(r"(.*/)?(\d+|zarr)\.[0-9a-f]{32}\.partial")
"""A chunk or a metadata file that was never renamed into place. zarr names its own alike."""


class Location(ABC):
    """Files by key. A key is a path inside the store, with forward slashes."""

    can_replace: bool
    """Whether a store can be built beside this one and then take its place."""

    @property
    @abstractmethod
    def address(self) -> str:
        """What `locate` turns back into this location."""

    @abstractmethod
    def is_empty(self) -> bool: ...

    @abstractmethod
    def names(self) -> list[str]:
        """The files and folders at the top."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """The bytes in each file under a folder, by key."""

    @abstractmethod
    def has(self, key: str) -> bool: ...

    @abstractmethod
    def read(self, key: str) -> bytes | None: ...

    @abstractmethod
    def write(self, key: str, data: bytes | memoryview, durable: bool = False) -> None:
        """Write a file whole or not at all. A `durable` one also outlasts a power cut."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer, or raise `InputError`. A refusal to write is a `ReadOnlyError`."""

    @abstractmethod
    def replacement(
        self, keep: Callable[[str], bool] | None = None
    ) -> AbstractContextManager["Location"]:
        """An empty place to build in, which on success is the store at this location.

        The files whose keys pass `keep` are carried over, which needs `can_replace`.
        """

    @abstractmethod
    def marked(self, token: str) -> AbstractContextManager[None]:
        """Leave a mark by which workers can tell that they see the same place."""

    @abstractmethod
    def check_mark(self, token: str) -> None:
        """Raise unless this process sees the mark and may write here."""

    @abstractmethod
    def free_bytes(self) -> int | None: ...

    def busy(self, advice: str = "") -> InputError:
        return InputError(
            f"{self}: another simlab is writing to this store; wait for it to end{advice}"
        )


class ReadOnlyError(InputError):
    """The location may not be written."""


def locate(path: StorePath) -> Location:
    scheme, separator, rest = os.fspath(path).partition("://")
    if not separator:
        return Folder(Path(path).expanduser().resolve())
    if scheme == "file" and rest:
        # A URL escapes spaces and the like, but a folder's own name may hold a `%` too.
        literal = re.sub("^localhost/", "/", rest)
        return locate(literal if Path(literal).exists() else url2pathname(literal))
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

    def is_empty(self) -> bool:
        return not self.path.exists() or (self.path.is_dir() and not self.names())

    def names(self) -> list[str]:
        return [each.name for each in self.path.iterdir()] if self.path.is_dir() else []

    def sizes(self, folder: str) -> dict[str, int]:
        sizes = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for entry in list(os.scandir(self.path / folder)):
                if entry.is_dir():
                    sizes.update(self.sizes(f"{folder}/{entry.name}"))
                    continue
                with suppress(FileNotFoundError):  # a writer has just renamed it
                    sizes[f"{folder}/{entry.name}"] = entry.stat().st_size
        return sizes

    def has(self, key: str) -> bool:
        return (self.path / key).is_file()

    def read(self, key: str) -> bytes | None:
        try:
            return (self.path / key).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def write(self, key: str, data: bytes | memoryview, durable: bool = False) -> None:
        path = self.path / key
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(data)
                if durable:
                    with suppress(FileNotFoundError):
                        shutil.copymode(path, partial)
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def delete(self, key: str) -> None:
        (self.path / key).unlink(missing_ok=True)

    def free_bytes(self) -> int:
        places = (self.path, *self.path.parents)
        return shutil.disk_usage(next(each for each in places if each.exists())).free

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise ReadOnlyError(f"{self}: cannot write there: it is read-only")
        # The lock is beside the store, as growing replaces the folder. A kill releases it, except
        # on a file system without flock, where the file's existence is the lock.
        file = swapping.beside(self.path, "lock")
        lock = FileLock(file)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise self.busy(f". If none is running on any machine, delete {file}") from None
        except OSError as error:
            raise ReadOnlyError(f"{self}: cannot write there: {error.strerror}: {file}") from None
        try:
            swapping.settle(self.path)
            yield
        finally:
            lock.release()

    @contextmanager
    def replacement(self, keep: Callable[[str], bool] | None = None) -> Iterator["Folder"]:
        if self.path.exists() and self.is_empty():
            yield self  # it may be a mount point, or the working directory
            return
        with swapping.replacement(self.path, keep) as building:
            yield Folder(building)

    @contextmanager
    def marked(self, token: str) -> Iterator[None]:
        mark = swapping.beside(self.path, "mark")
        mark.write_text(token)
        try:
            yield
        finally:
            mark.unlink()

    def check_mark(self, token: str) -> None:
        mark = swapping.beside(self.path, "mark")
        if not mark.is_file() or mark.read_text() != token:
            raise FileNotFoundError(f"it does not share the folder {self.path.parent}")
        if not os.access(self.path.parent, os.W_OK):
            raise PermissionError(f"it may not write in {self.path.parent}")
