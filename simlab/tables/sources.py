"""Where a grid comes from."""

import hashlib
import html
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from simlab.errors import InputError, unknown
from simlab.tables.delimited import format_of, read_rows, read_text
from simlab.tables.expression import expression_matrix
from simlab.tables.grid import TEXT, Grid, tidy
from simlab.tables.layout import Header, Row, arrange, check_size, filled_rows
from simlab.tables.typed import TypedCells

SKLEARN = "sklearn:"
_SHIPPED = ("breast_cancer", "digits", "iris", "wine")
_UNREAD = {
    (".xls", ".ods", ".numbers"): "save it as .xlsx or CSV",
    (".rdata", ".rda", ".rds"): "load it in R, and save the table with write.csv()",
    (".h5ad", ".h5", ".loom", ".mat", ".sav", ".dta", ".sas7bdat"): "export the table as CSV",
    (".soft",): "download the GEO series matrix instead",
}


def read_grid(source: Any, sheet: str | None, label: str | None, header: Header) -> Grid:
    if isinstance(source, str) and source.startswith(SKLEARN):
        return _read_shipped(source)
    if not isinstance(source, str | os.PathLike):
        return _read_frame("the DataFrame", source)
    path = Path(source).expanduser()
    with naming_faults(path), path.open("rb") as file:
        return _read_file(path, hashlib.file_digest(file, "sha1").digest(), sheet, label, header)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        cause = getattr(error, "strerror", None) or f"cannot be read ({error})"
        raise InputError(f"{path}: {cause}") from None


@lru_cache(maxsize=2)
def _read_file(
    path: Path, content: bytes, sheet: str | None, label: str | None, header: Header
) -> Grid:
    """A sweep over the features parses its files once. `content` tells when one has changed."""
    suffix = format_of(path)
    for suffixes, advice in _UNREAD.items():
        if suffix in suffixes:
            raise InputError(f"{path}: {suffix} files are not read; {advice}")
    if suffix in (".xlsx", ".xlsm"):
        source, rows = _read_workbook(path, sheet, label)
    elif sheet is not None:
        raise InputError(f"{path}: only an Excel workbook has sheets", ("sheet",))
    elif suffix in (".parquet", ".pq"):
        import pandas as pd

        return _read_frame(str(path), pd.read_parquet(path))
    elif suffix == ".arff":
        return read_arff(path)
    else:
        source, rows = str(path), read_rows(path)
        if any(row.cells[0].casefold().startswith("@relation") for row in rows[:1000]):
            return read_arff(path)
    return expression_matrix(source, rows) or arrange(source, rows, header)


def _read_workbook(path: Path, sheet: str | None, label: str | None) -> tuple[str, list[Row]]:
    """The sheet that is named, or else the only one with data, or the only one with the label."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        if sheet is not None and sheet not in book.sheetnames:
            raise InputError(f"{path}: {unknown('sheet', sheet, book.sheetnames)}", ("sheet",))
        wanted = [each for each in book.worksheets if sheet in (None, each.title)]
        sheets = {each.title: rows for each in wanted if (rows := _sheet_rows(str(path), each))}
    fitting = [name for name, rows in sheets.items() if _mentions(rows, label)] or list(sheets)
    if len(fitting) > 1:
        raise InputError(f"{path}: choose one with `sheet` of {', '.join(map(repr, fitting))}")
    if not fitting:
        raise InputError(f"{path}: the table is empty")
    return f"{path}, sheet {fitting[0]!r}", sheets[fitting[0]]


def _sheet_rows(source: str, sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    texts = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
    rows = filled_rows(source, enumerate(texts, start=1))
    width = max((len(row.cells) for row in rows), default=0)
    check_size(source, width * len(rows))
    blank = np.full(width, "", TEXT)
    return [row._replace(cells=np.append(row.cells, blank[len(row.cells) :])) for row in rows]


def _mentions(rows: list[Row], label: str | None) -> bool:
    name = tidy(label).casefold()
    tabular = (row for row in rows if row.filled > 1)
    return label is not None and any((np.strings.lower(row.cells) == name).any() for row in tabular)


def _read_frame(source: str, frame: Any) -> Grid:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"a table is a path or a DataFrame, not {type(frame).__name__}")
    if frame.empty:
        raise InputError(f"{source}: the table is empty")
    check_size(source, frame.size)
    names = [tidy(name) for name in frame.columns]
    index = [tidy(each) for each in frame.index]
    # An index names the rows, as a file's first column may; a mere count does not.
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        parts = pd.Series(index, dtype=object), frame.reset_index(drop=True)
        names, frame = ["", *names], pd.concat(parts, axis=1, ignore_index=True)
    return Grid(source, tuple(names), TypedCells.of(frame), tuple(f"row {each}" for each in index))


def _read_shipped(source: str) -> Grid:
    name = source.removeprefix(SKLEARN).strip()
    if name not in _SHIPPED:
        raise InputError(unknown("scikit-learn data set", name, _SHIPPED))
    import pandas as pd
    from sklearn import datasets

    data = getattr(datasets, f"load_{name}")()
    frame = pd.DataFrame(data.data, columns=data.feature_names)
    frame.insert(0, "label", data.target_names[data.target].astype(str))
    return _read_frame(source, frame)


def read_arff(path: Path) -> Grid:
    from scipy.io import arff

    # SciPy takes only ASCII, and keeps the spaces round a line.
    lines = [html.escape(line.strip(), quote=False) for line in read_text(path).splitlines()]
    text = "\n".join(lines).encode("ascii", "xmlcharrefreplace").decode()
    file = io.StringIO(text)
    try:
        records, header = arff.loadarff(file)
    except NotImplementedError:
        raise InputError(
            f"{path}: attributes of the type `string` are not read; remove them, or save it as CSV"
        ) from None
    except StopIteration:
        raise InputError(f"{path}: has no @data line, which an ARFF file needs") from None
    except (arff.ArffError, ValueError, IndexError) as error:
        line = text.count("\n", 0, file.tell() - 1)
        cause = "has too few values" if isinstance(error, IndexError) else html.unescape(str(error))
        if lines[line].startswith("{"):
            cause = "sparse rows are not read; save it as dense ARFF or as CSV"
        raise InputError(f"{path}, row {line + 1}: {cause}") from None
    if not len(records):
        raise InputError(f"{path}: there is no data below @data")
    check_size(str(path), len(records) * len(header.names()))
    columns = [
        [html.unescape(cell.decode()).strip() for cell in column]
        if column.dtype.kind == "S"
        else column.astype(str)
        for column in (records[name] for name in header.names())
    ]
    numbers = [n for n, line in enumerate(lines, 1) if line and not line.startswith("%")]
    return Grid(
        str(path),
        tuple(tidy(html.unescape(name)).strip("'\"") for name in header.names()),
        np.stack([np.array(column, TEXT) for column in columns], axis=1),
        tuple(f"row {number}" for number in numbers[-len(records) :]),
    )
