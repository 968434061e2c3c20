"""Text that is separated by commas, tabs, semicolons, bars or spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from simlab.errors import InputError
from simlab.tables.layout import Row, filled_rows

_GEO_OR_GCT = re.compile(r'\s*"?(!Series_|!Sample_|#1\.[23]\b)')


def split_rows(source: str, text: str) -> list[Row]:
    lines = io.StringIO(text, newline=None)
    separator = _separator("".join(islice(filter(str.strip, lines), 200)))
    lines.seek(0)
    if separator == "\t" and _GEO_OR_GCT.match(text):  # these do not escape a quote in a value
        fields = ([cell.strip('"\n') for cell in line.split("\t")] for line in lines)
        return filled_rows(source, enumerate(fields, start=1))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # featureCounts lists every exon
    return filled_rows(source, _records(source, lines, separator))


def _records(source: str, lines: io.StringIO, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record's fields, with the line that it starts on."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for fields in reader:
        if line < reader.line_num and _hides_a_row(fields, separator):
            problem = "a quoted value runs on over the next rows; check its quotes"
            raise InputError(f"{source}, row {line}: {problem}")
        if line > 1 or not "".join(fields).startswith("sep="):
            yield line, fields
        line = reader.line_num + 1


def _hides_a_row(fields: list[str], separator: str) -> bool:
    return any("\n" in field and field.count(separator) >= len(fields) - 1 for field in fields)


def _separator(start: str) -> str:
    """The one that splits most of the first lines alike. A comma loses ties: it may be decimal.

    `csv.Sniffer` gives up at a title, and CleverCSV splits `Jan 5 2020,a b` at its spaces.
    """
    unquoted = re.sub(r'"[^"]*"', "", start).splitlines()

    def agreeing(separator: str) -> int:
        widths = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=agreeing)
    return " " if agreeing(" ") > 2 * agreeing(best) else best
