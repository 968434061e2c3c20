"""A file's bytes and its text."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from simlab.errors import InputError

MOST_BYTES = 2**30

# A table has too few words to tell more code pages apart: with all of them, `año` becomes `ańo`.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "gb18030", "cp932", "cp949")


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        advice = "save it as “CSV UTF-8”, or give it its format's suffix, such as .gz or .sav"
        raise InputError(f"{path}: cannot be read as text; {advice}") from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        cause = getattr(error, "strerror", None) or f"cannot be read ({error})"
        raise InputError(f"{path}: {cause}") from None


def format_of(path: Path) -> str:
    """The suffix, or the one before it in a compressed file."""
    from fsspec.utils import infer_compression

    return (Path(path.stem) if infer_compression(path.name) else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    with _unpacked(path) as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: more than the limit of {MOST_BYTES:,} bytes")
    return data


def _unpacked(path: Path) -> IO[bytes]:
    import fsspec

    if path.suffix.lower() != ".zip":
        return fsspec.filesystem("file").open(str(path.absolute()), compression="infer")
    with zipfile.ZipFile(path) as archive:  # fsspec would take the first of several files
        names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if len(names) != 1:
            raise InputError(f"{path}: holds {len(names)} files; unzip the one with the table")
        return archive.open(names[0])


def decoded(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS)
    return data.decode(found["encoding"] or "utf-8")


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))
