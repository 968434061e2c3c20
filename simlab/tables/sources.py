"""Where a grid comes from."""

import hashlib
import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from simlab.errors import InputError, unknown
from simlab.tables.arff import is_arff, read_arff
from simlab.tables.contents import decoded, format_of, naming_faults, read_bytes
from simlab.tables.delimited import split_rows
from simlab.tables.expression import expression_matrix
from simlab.tables.grid import Grid
from simlab.tables.layout import Header, arrange
from simlab.tables.workbooks import is_workbook, read_workbook

SKLEARN = "sklearn:"
_SHIPPED = ("breast_cancer", "digits", "iris", "wine")
_LABELLED = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_UNREAD = {
    **dict.fromkeys((".numbers", ".h5", ".loom", ".mat", ".mtx"), "export the table as CSV"),
    ".tar": "unpack it, and give its folder",
    ".soft": "download the GEO series matrix instead",
}


def read_grid(source: Any, sheet: str | None, label: str | None, header: Header) -> Grid:
    from simlab.tables import frames

    if isinstance(source, str) and source.startswith(SKLEARN):
        return frames.read_frame(source, _shipped(source.removeprefix(SKLEARN).strip()))
    if not isinstance(source, str | os.PathLike):
        return frames.read_frame("the DataFrame", source)
    path = Path(source).expanduser()
    with naming_faults(path), path.open("rb") as file:
        return _read_file(path, hashlib.file_digest(file, "sha1").digest(), sheet, label, header)


@lru_cache(maxsize=2)
def _read_file(
    path: Path, digest: bytes, sheet: str | None, label: str | None, header: Header
) -> Grid:
    """A sweep over the features parses its files once. The `digest` tells when one has changed."""
    from simlab.tables import frames

    source, suffix = str(path), format_of(path)
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read; {_UNREAD[suffix]}")
    data = read_bytes(path)
    if suffix in (".rdata", ".rda", ".rds"):
        return frames.read_r(path, data, sheet, label)
    if suffix == ".h5ad":
        return frames.read_anndata(path, data, sheet)
    notes: tuple[str, ...] = ()
    if is_workbook(data) or suffix in (".xlsx", ".xlsm", ".ods"):
        source, rows, notes = read_workbook(source, data, sheet, label)
    elif sheet is not None:
        raise InputError(f"{path}: is no workbook, R file or AnnData, so has no sheets", ("sheet",))
    elif suffix in (".parquet", ".pq"):
        return frames.read_parquet(path, data)
    elif suffix in _LABELLED:
        return frames.read_labelled(path, data, _LABELLED[suffix])
    elif is_arff(text := decoded(data)) or suffix == ".arff":
        return read_arff(source, text)
    else:
        rows = split_rows(source, text)
    grid = expression_matrix(source, rows, header) or arrange(source, rows, header)
    return replace(grid, notes=(*notes, *grid.notes))


def _shipped(name: str) -> Any:
    if name not in _SHIPPED:
        raise InputError(unknown("scikit-learn data set", name, _SHIPPED))
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(as_frame=True)
    found.data.insert(0, "label", found.target_names[found.target].astype(str))
    return found.data
