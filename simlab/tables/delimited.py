"""Text files: comma-, tab-, semicolon-, bar- or space-separated, and perhaps compressed."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

from simlab.errors import InputError
from simlab.tables.layout import Row, filled_rows

MOST_BYTES = 2**30


def read_rows(path: Path) -> list[Row]:
    return filled_rows(str(path), _records(path, read_text(path)))


def format_of(path: Path) -> str:
    """The suffix, or the one before it in a compressed file."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def _unzip(path: Path, mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if len(names) != 1:
            raise InputError(f"{path}: holds {len(names)} files; unzip the one with the table")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzip,
}


def read_text(path: Path) -> str:
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: more than the limit of {MOST_BYTES:,} bytes of text")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, row {line}: not UTF-8 text; save it as “CSV UTF-8”, "
            "or end its name in .xlsx, .parquet or .gz if it is one of those"
        ) from None


def _records(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's fields, with the line that it starts on."""
    separator, line = _separator(text), 1
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for fields in reader:
            # A stray quote would swallow the rows after it.
            if line < reader.line_num and _hides_a_row(fields, separator):
                raise csv.Error("a quoted value runs on over the next rows")
            if line > 1 or not text.startswith("sep="):
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, row {line}: {error}; check its quotes") from None


def _hides_a_row(fields: list[str], separator: str) -> bool:
    return any("\n" in field and field.count(separator) >= len(fields) - 1 for field in fields)


def _separator(text: str) -> str:
    """The one that splits most of the first lines alike. A comma loses ties: it may be decimal."""
    start = "".join(islice(filter(str.strip, io.StringIO(text, newline=None)), 200))
    unquoted = re.sub(r'"[^"]*"', "", start).splitlines()

    def agreeing(separator: str) -> int:
        widths = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=agreeing)
    return " " if agreeing(" ") > 2 * agreeing(best) else best
