"""Stores in a folder, on a local or a shared file system."""

import io
import os
import shutil
import unicodedata
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from filelock import FileLock, Timeout

from simlab.store import swapping
from simlab.store.backend import Location, ReadOnlyError
from simlab.store.swapping import patiently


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
        # Paths are text: with 100,000 chunks, pathlib would take most of the time.
        sizes, unlisted = {}, [folder]
        while unlisted:
            with suppress(FileNotFoundError, NotADirectoryError):
                parent = unlisted.pop()
                for entry in list(os.scandir(f"{self.path}/{parent}")):
                    if entry.is_dir():
                        unlisted.append(f"{parent}/{entry.name}")
                        continue
                    with suppress(FileNotFoundError):  # a writer has just renamed it
                        sizes[f"{parent}/{entry.name}"] = entry.stat().st_size
        return sizes

    def has(self, key: str) -> bool:
        return (self.path / key).is_file()

    def read(self, key: str) -> bytes | None:
        try:
            with patiently(io.FileIO, f"{self.path}/{key}") as file:
                return file.read()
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
            patiently(partial.replace, path)
        except BaseException:
            partial.unlink(missing_ok=True)
            raise

    def delete(self, key: str) -> None:
        patiently((self.path / key).unlink, missing_ok=True)

    def confused(self, names: Collection[str]) -> tuple[str, str] | None:
        folded = {name: unicodedata.normalize("NFKD", name.casefold()) for name in sorted(names)}
        for first, second in combinations(folded, 2):
            if folded[first] == folded[second] and swapping.is_one_name(self.path, first, second):
                return first, second
        return None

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
