"""Joining a table to the file that has its labels."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from simlab.errors import InputError, listed
from simlab.tables.grid import Grid, as_text
from simlab.tables.identifiers import counts_rows
from simlab.tables.proteins import QUANTITIES

# Row numbers and a title may stand before the column that names a table's samples.
_LEADING_COLUMNS = 3

_FILE_ENDINGS = re.compile(
    r"[._/-]?(Aligned\.|ReadsPerGene\.|accepted_hits\.|quant(\.genes)?\.sf|abundance\.tsv).*"
    r"|(?i:([._](sorted|sort|dedup|markdup|htseq|counts?|genes|isoforms))*"
    r"(\.(bam|sam|cram|cel|txt|tsv|tab|csv|htseq|counts?|sf|results|gz|bz2|xz))+)$"
)
_ADDITIONS = re.compile(rf"^({'|'.join(QUANTITIES)}) |^X(?=\d)|_S\d+(_L\d{{3}}|_R\d_001).*")


class _Match(NamedTuple):
    names: Sequence[str]
    """In the table."""
    key: int
    """The sheet's column."""
    spellings: dict[str, str]
    """In that column, of those names that it has."""

    @property
    def share(self) -> float:
        return len(self.spellings) / max(1, len(set(self.names)))


def oriented_by(grid: Grid, sheet: Grid, genes_in_rows: bool, has_header: bool) -> Grid:
    """With samples in rows, and their names in `samples`. The sheet's names show where they are."""
    if grid.is_transposed:
        return grid
    across = _best_match(grid.names if has_header or genes_in_rows else (), sheet)
    column, down = _naming_column(grid, sheet, across)
    if genes_in_rows or (_size(across) and across.share > 2 * down.share * bool(_size(down))):
        return _with_genes_in_rows(grid, across)
    if not _size(down):
        raise _no_match(grid, sheet, [*grid.names[1:4], *grid.texts(0)[:3]])
    if _size(across) and 2 * across.share >= down.share:
        raise InputError(
            f"{grid.source}: both its header and its column {grid.names[column]!r} have names of "
            f"samples in {sheet.source}; set `genes_in_rows` if each column is a sample, and "
            "otherwise rename the columns"
        )
    others = [each for each in range(len(grid.names)) if each != column]
    names = tuple(grid.names[each] for each in others)
    return replace(grid, names=names, cells=grid.cells[:, others], samples=tuple(down.names))


def _naming_column(grid: Grid, sheet: Grid, across: _Match) -> tuple[int, _Match]:
    """The table's column that best matches the sheet. One that is itself a sample's cannot."""
    shared = [column for name in sheet.names for column in grid.matches(name)]
    found = {
        column: _best_match(
            [] if _size(across) and grid.names[column] in across.spellings else grid.texts(column),
            sheet,
        )
        for column in sorted({*range(min(_LEADING_COLUMNS, len(grid.names))), *shared})
    }
    telling = [column for column in found if _size(found[column]) and not counts_rows(grid, column)]
    column = max(telling or found, key=lambda each: _size(found[each]))
    return column, found[column]


def _with_genes_in_rows(grid: Grid, across: _Match) -> Grid:
    if grid.names[0] in across.spellings:
        others = (place for place, name in enumerate(grid.names) if name not in across.spellings)
        distinct = (each for each in others if len({*grid.texts(each), ""}) > len(grid.rows))
        return grid.transposed(next(distinct, None), 0)
    naming = int(counts_rows(grid, 0) and grid.names[1] not in across.spellings)
    return grid.transposed(naming, naming + 1)


def joined(grid: Grid, sheet: Grid) -> Grid:
    """The samples that both have, with the sheet's row for each."""
    match = _best_match(grid.samples, sheet)
    if not _size(match):
        raise _no_match(grid, sheet, grid.samples)
    _refuse_rival_keys(match, sheet)
    keys, rows = sheet.texts(match.key), _rows_by_key(sheet, match)
    kept = [place for place, name in enumerate(grid.samples) if name in match.spellings]
    names = [match.spellings[grid.samples[place]] for place in kept]
    notes = [f"{sheet.source}: {note}" for note in sheet.notes]
    if changed := [name for name in grid.samples if match.spellings.get(name, name) != name]:
        more = f", and {len(changed) - 1:,} more likewise" if changed[1:] else ""
        notes.append(f"{changed[0]!r} is taken for {match.spellings[changed[0]]!r}{more}.")
    unlabelled = (name or "(no name)" for name in grid.samples if name not in match.spellings)
    for others, where in ((unlabelled, sheet), (filter(None, set(keys) - set(names)), grid)):
        if absent := sorted(set(others)):
            notes.append(f"Left out, as not in {where.source}: {listed(absent, 10)}.")
    return replace(
        grid.take_rows(kept),
        samples=tuple(names),
        sheet=sheet.take_rows([rows[name] for name in names]),
        notes=(*grid.notes, *notes),
    )


def _size(match: _Match) -> int:
    """One name in common is no evidence: both files may have a column called `id`."""
    return len(match.spellings) if len(match.spellings) > 1 else 0


def _best_match(names: Sequence[str], sheet: Grid) -> _Match:
    """Row numbers would match any samples that are named by numbers, so they come last."""
    found = [
        _Match(names, key, matched(names, sheet.texts(key))) for key in range(len(sheet.names))
    ]
    named = [each for each in found if not counts_rows(sheet, each.key)]
    telling = [each for each in named if 2 * _size(each) > max(map(_size, found))]
    return max(telling or found, key=_size)


def _refuse_rival_keys(match: _Match, sheet: Grid) -> None:
    pairs = sheet.texts(match.key)
    for key in range(match.key + 1, len(sheet.names)):
        texts = sheet.texts(key)
        rival = matched(match.names, texts)
        if len(rival) == len(match.spellings) and not counts_rows(sheet, key):
            both = set(zip(pairs, texts, strict=True))
            if any((match.spellings.get(name), text) not in both for name, text in rival.items()):
                raise InputError(
                    f"{sheet.source}: the columns {sheet.names[match.key]!r} and "
                    f"{sheet.names[key]!r} could each name the samples, and they disagree; "
                    "delete the one that does not"
                )


def _rows_by_key(sheet: Grid, match: _Match) -> dict[str, int]:
    keys = sheet.texts(match.key)
    rows, counts = {key: row for row, key in reversed(list(enumerate(keys)))}, Counter(keys)
    wanted = set(match.spellings.values())
    for row, key in enumerate(keys):
        if (
            counts[key] > 1
            and key in wanted
            and np.not_equal(*as_text(sheet.cells[[row, rows[key]]])).any()
        ):
            problem = f"{key!r} is in {sheet.rows[rows[key]]} too; list each sample once"
            raise sheet.fault(row, match.key, problem)
    return rows


def _no_match(grid: Grid, sheet: Grid, names: Sequence[str]) -> InputError:
    return InputError(
        f"no column of {sheet.source} has the names of the samples in {grid.source}; the sheet's "
        f"first row is {listed(as_text(sheet.cells[0]).tolist())}, "
        f"and the table has {listed(names, 6)}",
        ("labels",),
    )


@lru_cache(maxsize=2**17)  # each name meets every column of the sheet
def _stem(name: str) -> str:
    return _FILE_ENDINGS.sub("", name.replace("\\", "/"), count=1)


@lru_cache(maxsize=2**17)
def _bare(name: str, cut: int) -> str:
    """A name without what programs do to it. A file's also loses the last `cut` of its stem.

    `aligned/ctl_1.bam` is `ctl_1`; R's `X12.a` is `12-A`; and `007` is `7`.
    """
    stem = _stem(name)
    if len(stem) < len(name):
        stem = stem[: len(stem) - cut].rpartition("/")[2]
    stem = re.sub(r"^0*(\d+?)(\.0)?$", r"\1", _ADDITIONS.sub("", stem))
    return re.sub(r"\W", ".", stem.casefold())


def _accession(name: str) -> str:
    """GEO begins the name of each sample's file with it."""
    return name.partition("_")[0].casefold() if name.startswith("GSM") else _bare(name, 0)


def _cuts(names: set[str]) -> list[int]:
    """The lengths of the words that all the files' stems end in, such as `_trimmed`."""
    backwards = [stem[::-1] for name in names if len(stem := _stem(name)) < len(name)]
    shared = commonprefix(backwards) if backwards[1:] else ""  # noqa: RUF071
    return [0, *(mark.end() for mark in re.finditer(r"[\W_]", shared))]


def matched(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Each of `names` that is `known`, with its spelling there.

    Names that are not equal must have a bare form that no other name on either side has.
    """
    ours, theirs = set(names) - {""}, set(known) - {""}
    forms = {name: _bare(name, 0) for name in theirs - ours}

    def alike(bare: Callable[[str], str]) -> dict[str, str]:
        others = {name: bare(name) for name in ours - theirs}
        counts, own = Counter(others.values()), Counter(forms.values())
        spellings = {form: name for name, form in forms.items() if counts[form] == own[form] == 1}
        return {name: spellings[form] for name, form in others.items() if form in spellings}

    found = [*(alike(partial(_bare, cut=cut)) for cut in _cuts(ours)), alike(_accession)]
    return {name: name for name in ours & theirs} | max(found, key=len)
