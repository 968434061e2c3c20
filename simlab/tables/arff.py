"""Weka's ARFF files."""

import html
import io
from pathlib import Path

import numpy as np

from simlab.errors import InputError
from simlab.tables.delimited import read_text
from simlab.tables.grid import TEXT, Grid, tidy
from simlab.tables.layout import check_size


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
