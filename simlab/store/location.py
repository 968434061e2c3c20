"""Where a store lives: a folder, or a prefix on object storage."""

import os
import re
from pathlib import Path
from urllib.request import url2pathname

from simlab.errors import InputError
from simlab.store.backend import Location
from simlab.store.folder import Folder

StorePath = str | os.PathLike[str]


def locate(path: StorePath) -> Location:
    """The folder or the bucket that a path or an address names."""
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
