"""Replacing a folder by one that is built beside it. A kill at any step loses nothing."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from simlab.errors import InputError

T = TypeVar("T")

_PAUSES = (0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def patiently(operation: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Windows denies access for a moment while a reader or a virus scanner has a file open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return operation(*arguments, **options)
        time.sleep(pause)
    return operation(*arguments, **options)


def beside(path: Path, purpose: str) -> Path:
    return path.parent / f".{path.name}.simlab-{purpose}"


def is_one_name(path: Path, first: str, second: str) -> bool:
    """Whether the disk beside the folder takes these two names for one."""
    scratch = beside(path, "building")
    try:
        (scratch / first).mkdir(parents=True)
        return (scratch / second).exists()
    finally:
        _remove(scratch)


@contextmanager
def replacement(path: Path, keep: Callable[[str], bool] | None) -> Iterator[Path]:
    """A folder to build in. It takes the old one's permissions, and the files that pass `keep`."""
    if Path.cwd().is_relative_to(path):
        raise InputError(f"{path}: the store must be copied or replaced, so run from outside it")
    building, ready = beside(path, "building"), beside(path, "ready")
    try:
        building.mkdir()
        if path.exists():
            _copy_access(path, building)
        yield building
        if keep:
            _match_access(path, building)
            _carry(path, building, keep)
    except BaseException:
        # After Ctrl-C a write may still be under way. The next run clears what it leaves.
        shutil.rmtree(building, ignore_errors=True)
        raise
    patiently(building.rename, ready)
    if path.exists():
        patiently(path.rename, beside(path, "old"))
    settle(path)


def settle(path: Path) -> None:
    """Finish a replacement that has moved the old folder away, and drop any other."""
    building, ready, old = (beside(path, each) for each in ("building", "ready", "old"))
    _remove(building)
    if ready.exists() and not path.exists():
        patiently(ready.rename, path)
    elif ready.exists() and old.exists():
        raise InputError(
            f"{path}: a killed run left the store in {ready}, and something else has taken its "
            "place; move one of the two away"
        )
    elif ready.exists():
        # The folder may have changed since this copy of it was made.
        _remove(patiently(ready.rename, building))
    _remove(old)


def _remove(folder: Path) -> None:
    if folder.exists():
        for inner, _, _ in os.walk(folder):
            if not os.access(inner, os.W_OK):
                Path(inner).chmod(0o700)
        patiently(shutil.rmtree, folder)


def _copy_access(source: Path, target: Path) -> None:
    status = source.stat()
    if (status.st_uid, status.st_gid) != (target.stat().st_uid, target.stat().st_gid):
        with suppress(PermissionError):  # anyone may give a group of theirs, but only root an owner
            os.chown(target, -1, status.st_gid)
            os.chown(target, status.st_uid, -1)
    shutil.copystat(source, target)  # with the access lists
    os.utime(target)


def _match_access(old: Path, new: Path) -> None:
    """Give each entry its namesake's permissions, or else those of the old top folder or file."""
    for target in list(new.rglob("*")):
        usual = old if target.is_dir() else old / "zarr.json"
        namesake = old / target.relative_to(new)
        is_alike = namesake.is_dir() if target.is_dir() else namesake.is_file()
        _copy_access(namesake if is_alike else usual, target)


def _carry(old: Path, new: Path, keep: Callable[[str], bool], prefix: str = "") -> None:
    for source in old.iterdir():
        key, target = prefix + source.name, new / source.name
        if source.is_dir() and not source.is_symlink():
            if is_new := keep(key) and not target.exists():
                target.mkdir()
            _carry(source, target, keep, f"{key}/")
            if is_new:
                _copy_access(source, target)
        elif keep(key):
            target.parent.mkdir(parents=True, exist_ok=True)
            _copy_file(source, target)


def _copy_file(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.symlink_to(source.readlink())
        return
    shutil.copyfile(source, target)
    with target.open("ab") as file:  # the original is about to be deleted
        os.fsync(file.fileno())
    _copy_access(source, target)
    shutil.copystat(source, target)
