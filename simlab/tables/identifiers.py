"""Columns that name the samples or their subjects, and do not measure them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.tables.grid import Grid, is_missing
from simlab.tables.labels import spelling
from simlab.tables.numbers import to_numbers

_THING = "sample|patient|subject|case|specimen|participant|donor|record|row|array"
_SAMPLE_ID = rf"(?i:({_THING})s?([\W_]*(id|names?|no|nr|num|number|code))*\.?)"
# The genes BID and ID1 are not ids; sample_id, SampleID and "Patient no." are.
_ID_NAME = re.compile(
    r"(?i:|#|unnamed: 0|\.\.\.1|index|no\.?|nr\.?|name|accession|barcode|(.*[\W_])?id|id[\W_].*)"
    rf"|.*[a-z]I[dD]|{_SAMPLE_ID}"
)
_REMARKS = re.compile(r"(remark|note|comment|description)s?", re.IGNORECASE)
_NUMBER_WITH_UNIT = re.compile(r"\W*\d[\d.,\s]*\D*")
_UNASSIGNED_READS = re.compile(
    r"(__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|__ambiguous"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_SPLITS = {"train", "training", "test", "testing", "valid", "validation", "val"}
# Among more columns of whole numbers than this, some look like serial numbers by chance.
_FEW_COLUMNS = 50
_LONG_NUMBER = 10_000

_SUBJECT_NAME = re.compile(
    r"(?i:(.*[\W_])?(patient|subject|participant|donor|individual|person|animal|mouse|case|sample"
    r"|specimen)s?([\W_]*(id|names?|no|nr|num|number|code))*\.?|(.*[\W_])?id|pid|name)|.*[a-z]I[dD]"
)
# A column under any other name must have this many values, each within one class.
_MANY_SUBJECTS = 6


def is_identifier(grid: Grid, column: int, numbers: NDArray[np.float64]) -> bool:
    """Whether it is named as ids are and holds no fractions, or is remarks or unrepeated text."""
    name, found = grid.names[column], numbers[np.isfinite(numbers)]
    is_gene = grid.is_transposed and len(found) and not re.fullmatch(_SAMPLE_ID, name)
    if not is_gene and _ID_NAME.fullmatch(name) and (not name or (found % 1 == 0).all()):
        return True
    if len(found):
        return False
    if _REMARKS.fullmatch(name):
        return True
    texts = grid.texts(column)
    is_distinct = len(set(texts)) >= len(texts) - len(texts) // 10
    return is_distinct and not any(map(_NUMBER_WITH_UNIT.fullmatch, texts))


def is_split(words: Iterable[str]) -> bool:
    """Whether a column's values divide the samples into training and test."""
    return {word.casefold() for word in words} <= _SPLITS


def counts_unassigned_reads(grid: Grid, column: int) -> bool:
    """Whether it is one of the totals that HTSeq and STAR list among the genes."""
    name = grid.names[column]
    is_old_htseq = name == "ambiguous" and bool(grid.matches("no_feature"))
    return is_old_htseq or bool(_UNASSIGNED_READS.fullmatch(name))


def counts_rows(grid: Grid, column: int) -> bool:
    """Whether it is the row numbers that R and pandas write."""
    if grid.names[column].casefold() not in ("", "unnamed: 0", "...1", "x"):
        return False
    numbers = to_numbers(grid.cells[:, column])
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def refuse_serial_numbers(grid: Grid, columns: list[int], values: NDArray[np.float64]) -> None:
    """Stop at a feature that looks like an id under another name. Chance rarely gives these."""
    whole = np.flatnonzero((values == np.floor(values)).all(axis=0))
    if len(whole) > _FEW_COLUMNS:
        whole = whole[:0] if grid.is_transposed else whole[whole == 0]
    for position in whole.tolist():
        if _looks_serial(values, position):
            raise InputError(
                f"{grid.source}: {grid.noun} {grid.names[columns[position]]!r} has a different "
                "whole number for nearly each sample, as an id has; list it under `exclude`, "
                "or under `features` if it is one"
            )


def _looks_serial(values: NDArray[np.float64], position: int) -> bool:
    numbers, is_first = values[:, position], position == 0
    samples, distinct = len(numbers), len(np.unique(numbers))
    if distinct < samples - samples // 10:
        return False
    gapless = np.ptp(numbers) == distinct - 1
    if gapless and samples >= 10:
        return True
    if is_first and samples >= 20 and values.shape[1] > 1:
        others = np.nan_to_num(values[:, 1:])
        alone = (others % 1 != 0).any(axis=0).all() and distinct == samples
        if alone or numbers.min() >= max(_LONG_NUMBER, 100 * np.abs(others).max()):
            return True
    is_exact = distinct == samples or numbers.min() >= _LONG_NUMBER
    rising = is_exact and (np.diff(numbers) >= 0).all()
    return bool(rising and samples >= ((5 if gapless else 8) if is_first else 15))


def read_groups(grid: Grid, name: str) -> tuple[str, ...]:
    """Each sample's subject."""
    holder = grid.holder_of(name)
    column = holder.find(name, ("groups",))
    texts = [spelling(text) for text in holder.texts(column)]
    for row, text in enumerate(texts):
        if is_missing(text):
            raise holder.fault(row, column, "the subject is missing; fill it in")
    if len(set(texts)) < 2:
        raise InputError(f"every sample has the subject {texts[0]!r}", ("groups",))
    holder.refuse_near_misses(column, texts, among=texts)
    return tuple(texts)


def repeated_subjects(grid: Grid, measured: set[int], labels: NDArray[Any]) -> Iterator[str]:
    """Columns that look like a subject with several samples. `measured` are numeric features."""
    for holder in filter(None, (grid, grid.sheet)):
        for column, name in enumerate(holder.names):
            is_measured = holder is grid and column in measured
            is_named = _SUBJECT_NAME.fullmatch(name) and not (is_measured and grid.is_transposed)
            if is_measured and not is_named:
                continue
            known = [
                each
                for each in zip(holder.texts(column), labels, strict=True)
                if not is_missing(each[0])
            ]
            values = len({text for text, _ in known})
            if not 2 < values < len(known):
                continue
            is_nested = len(set(known)) == values >= _MANY_SUBJECTS
            if is_named or (is_nested and len(known) - values >= _MANY_SUBJECTS):
                yield name
