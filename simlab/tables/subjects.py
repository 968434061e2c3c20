"""Samples that come from one subject."""

import re
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.tables.grid import Grid, is_missing
from simlab.tables.labels import spelling

_SUBJECT_NAME = re.compile(
    r"(?i:(.*[\W_])?(patient|subject|participant|donor|individual|person|animal|mouse|case|sample"
    r"|specimen)s?([\W_]*(id|names?|no|nr|num|number|code))*\.?|(.*[\W_])?id|pid|name)|.*[a-z]I[dD]"
)
# A column under any other name must have this many values, each within one class.
_MANY_SUBJECTS = 6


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
