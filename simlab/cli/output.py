"""Data on standard output, in any of the formats."""

import csv
import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TextIO

from simlab.cli.options import Format
from simlab.cli.streams import data_stream, print
from simlab.reports.markup import MARKUPS, digits_of

Records = Sequence[Mapping[str, Any]]


def print_records(records: Records, format: Format, measure: str | None = None) -> None:
    """Print rows that all have the same keys. `measure` is the one that their metrics are of."""
    if format is Format.JSON:
        print_json(records)
    elif format is Format.CSV:
        write_csv(records, data_stream())
    elif not format.is_markup:
        print_table(records)
    elif records:
        from simlab.reports.tabulate import of_records

        print(MARKUPS[format](of_records(_plain(records), measure or "error")))


def print_record(record: Mapping[str, Any], format: Format) -> None:
    """Print one row: as an object in JSON, and as a line for each key in a table."""
    if format is Format.JSON:
        print_json(record)
    elif format is Format.CSV:
        write_csv([record], data_stream())
    elif format.is_markup:
        rows = [{"item": key.replace("_", " "), "value": value} for key, value in record.items()]
        print_records(rows, format)
    else:
        width = max(map(len, record))
        for key, value in _plain(record).items():
            text = f"{value:,}" if type(value) in (int, float) else _cell(value)
            print(f"{key.replace('_', ' '):{width}}  {text}".rstrip())


def print_json(data: Any) -> None:
    print(json.dumps(_plain(data), indent=2, allow_nan=False, default=repr))


def write_csv(records: Records, file: TextIO) -> None:
    rows = [list(records[0]), *(record.values() for record in _plain(records))] if records else []
    csv.writer(file, lineterminator="\n").writerows(map(_as_text, row) for row in rows)


def print_table(records: Records) -> None:
    """Aligned columns that are never wrapped or cut, so that they survive a pipe."""
    if not records:
        return
    rows = _plain(records)
    columns = []
    for key in rows[0]:
        values = [row[key] for row in rows]
        cells = [printable(str(key)), *map(partial(_cell, digits=digits_of(values)), values)]
        width = max(map(len, cells))
        is_text = any(isinstance(row[key], str) for row in rows)
        columns.append([cell.ljust(width) if is_text else cell.rjust(width) for cell in cells])
    print("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def _cell(value: Any, digits: int = 4) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "–" if value is None else printable(str(value))


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _as_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless it is only signs."""
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula and value.strip("+-") else value


def _plain(data: Any) -> Any:
    """Built-in types only, with None for NaN."""
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, Mapping):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
