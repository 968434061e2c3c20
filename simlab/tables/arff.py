"""Weka's ARFF files.

SciPy's reader drops a row's extra values and refuses strings. liac-arff refuses dates and ranges.
"""

import re

import numpy as np

from simlab.errors import InputError
from simlab.tables.grid import Grid, tidy
from simlab.tables.layout import filled_rows, fitted

_START = re.compile(r"\s*(?:%.*\s+)*+@relation", re.IGNORECASE)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|%.*|[^,\s%][^,\t%]*")
_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s%]+")


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def read_arff(source: str, text: str) -> Grid:
    lines = enumerate(map(str.strip, text.splitlines()), start=1)
    names, levels = [], []
    for _, line in lines:
        if line.casefold().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            names.append(tidy(_unquoted(name)))
            levels.append(_values(kind[1 : kind.rfind("}")]) if kind.startswith("{") else [])
    else:
        raise InputError(f"{source}: has no @data line, which an ARFF file needs")
    rows = filled_rows(source, ((number, _row(line, levels)) for number, line in lines))
    if not rows:
        raise InputError(f"{source}: there is no data below @data")
    cells = np.stack([fitted(source, row, len(names)) for row in rows])
    grid = Grid(source, tuple(names), cells, tuple(f"row {row.number}" for row in rows))
    for column, declared in enumerate(levels):
        if declared and (others := set(found := cells[:, column].tolist()) - {*declared, "?"}):
            row = min(map(found.index, others))
            raise grid.fault(row, column, f"{found[row]!r} is not among its @attribute's values")
    return grid


def _row(line: str, levels: list[list[str]]) -> list[str]:
    if not line.startswith("{"):
        values = _values(line)
        # Spaces may separate the values too, where commas do not.
        is_spaced = len(values) < len(levels) and "," not in re.sub(_QUOTED, "", line)
        return _values(line, _WORD) if is_spaced else values
    # A sparse row lists its columns' numbers and values. The others have 0, or their first level.
    row = {column: (declared or ["0"])[0] for column, declared in enumerate(levels)}
    for column, value in re.findall(rf"(\d+)\s+({_QUOTED}|[^,}}]+)", line):
        row[int(column)] = _unquoted(value)
    return list(row.values())


def _values(line: str, pattern: re.Pattern[str] = _VALUE) -> list[str]:
    return [_unquoted(value) for value in pattern.findall(line) if value[0] != "%"]


def _unquoted(value: str) -> str:
    is_quoted = value[0] in "'\"" and value[-1] == value[0]
    return (re.sub(r"\\(['\"%\\])", r"\1", value[1:-1]) if is_quoted else value).strip()
