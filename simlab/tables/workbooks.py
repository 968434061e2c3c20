"""Spreadsheets of Excel and LibreOffice."""

import io
import posixpath
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

import numpy as np

from simlab.tables.grid import tidy
from simlab.tables.layout import Row, check_size, chosen, filled_rows

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """By its first bytes, since many programs give text the suffix .xls."""
    return data.startswith((_ZIP, _OLE))


def read_workbook(
    source: str, data: bytes, sheet: str | None, label: str | None
) -> tuple[str, list[Row], tuple[str, ...]]:
    """How a message names the chosen sheet, its rows, and any notes."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = {
        name: _rows(source, book.get_sheet_by_name(name)) if sheet in (None, name) else []
        for name in book.sheet_names
    }
    filled = [name for name, rows in sheets.items() if rows]
    fitting = [name for name in filled if _mentions(sheets[name], label)] or filled
    name = chosen(source, sheet, list(sheets), fitting)
    return f"{source}, sheet {name!r}", sheets[name], _hidden_notes(data, name)


def _rows(source: str, sheet: Any) -> list[Row]:
    check_size(source, sheet.height * sheet.width)
    first = sheet.start[0] + 1 if sheet.start else 1
    texts = ([_text(cell) for cell in row] for row in sheet.to_python())
    return filled_rows(source, enumerate(texts, start=first))


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _mentions(rows: list[Row], label: str | None) -> bool:
    name = tidy(label).casefold()
    tabular = (row for row in rows if row.filled > 1)
    return label is not None and any((np.strings.lower(row.cells) == name).any() for row in tabular)


def _hidden_notes(data: bytes, name: str) -> tuple[str, ...]:
    """calamine does not say what an .xlsx sheet hides."""
    hidden = re.findall(rb'<(?:\w+:)?(row|col) [^>]*hidden="[1t]', _xml(data, name))
    parts = [f"{hidden.count(b'row'):,} of its rows"] if b"row" in hidden else []
    parts += ["some of its columns"] if b"col" in hidden else []
    advice = "They are read like the others; delete them if they should not be."
    return (f"The sheet hides {' and '.join(parts)}. {advice}",) if parts else ()


def _xml(data: bytes, name: str) -> bytes:
    if not data.startswith(_ZIP):
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(each for each in sheets if each.get("name") == name)
        key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        return archive.read(posixpath.join("/xl", target)[1:])
