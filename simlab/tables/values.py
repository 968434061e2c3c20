"""What each cell of a feature holds: a number, a gap or a word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.tables.grid import TEXT, Grid, as_text, is_missing, tidy
from simlab.tables.numbers import has_thousands_separator, to_numbers

Censored = Literal["limit", "half"]
Values = NDArray[np.float64]

# Squares of anything larger overflow when they are summed.
_LARGEST = 1e150
_BEYOND_LIMIT = re.compile(r"([<≤>≥])=?\s*([-−]?\d*[.,]?\d+([eE][-+]?\d+)?)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{1,4}}([./-])\d{{1,2}}\2(\d{{1,2}}|\d{{4}})|\d{{1,2}}\W*{_MONTH}\W*\d{{2,4}}"
    rf"|{_MONTH}\W+(\d{{1,2}}\W+)?\d{{4}}|\d{{1,2}}:\d\d(:\d\d)?)([ T].*)?",
    re.IGNORECASE,
)


class Contents(NamedTuple):
    """Of some columns of a grid. A cell that is neither a number nor a word is a gap."""

    numbers: Values
    """NaN for a gap or a word."""
    is_word: NDArray[np.bool_]

    @property
    def has_words(self) -> list[bool]:
        return list(self.is_word.sum(axis=0) > 0)

    def known(self, position: int) -> NDArray[np.intp]:
        """The rows where one of the columns has no gap."""
        return np.flatnonzero(self.is_word[:, position] | ~np.isnan(self.numbers[:, position]))


@dataclass(frozen=True)
class Notation:
    """How a table writes what was not measured."""

    gap_codes: tuple[str, ...] = ()
    """Each is for every column, or for one, as in `age=999`."""
    censored: Censored | None = None
    settles_codes: bool = False
    """Whether the user has said which numbers are codes, or that none is."""

    @classmethod
    def of(cls, grid: Grid, gap_codes: Sequence[object], censored: Censored | None) -> "Notation":
        given = tuple(map(tidy, gap_codes))
        if given == ("none",):
            return cls((), censored, settles_codes=True)
        codes = [*map(_split_code, given)]
        for index, (name, _) in enumerate(codes):
            if name:
                grid.find_all(name, ("gap_codes", index))
        return cls(given, censored, any(np.isfinite(as_number(code)) for _, code in codes))

    def read(self, grid: Grid, columns: Sequence[int]) -> Contents:
        numbers = numbers_of(grid, columns)
        is_word = np.zeros(numbers.shape, bool)
        rows, positions = np.nonzero(~(np.abs(numbers) <= _LARGEST))
        texts = as_text(grid.cells[rows, np.array(columns, int)[positions]]).tolist()
        meanings = {text: self._meaning(tidy(text)) for text in set(texts)}
        numbers[rows, positions] = [meanings[text][0] for text in texts]
        is_word[rows, positions] = [meanings[text][1] for text in texts]
        for code, applies in self._codes(grid, columns):
            is_code = numbers == as_number(code)
            spelt = {text for text in meanings if tidy(text).casefold() == code.casefold()}
            is_code[rows, positions] = [text in spelt for text in texts]
            numbers[is_code & applies], is_word[is_code & applies] = np.nan, False
        return Contents(numbers, is_word)

    def _meaning(self, text: str) -> tuple[float, bool]:
        """The number, and whether it is a word."""
        if self.censored and (beyond := _BEYOND_LIMIT.fullmatch(text)):
            is_halved = self.censored == "half" and beyond[1] in "<≤"
            return as_number(beyond[2]) / (1 + is_halved), False
        return np.nan, not is_missing(text)

    def _codes(self, grid: Grid, columns: Sequence[int]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        for given in self.gap_codes:
            name, code = _split_code(given)
            yield code, np.isin(columns, grid.matches(name) if name else columns)


def _split_code(given: str) -> tuple[str, str]:
    """The column, if one is named, and the code. `<=9` is a code."""
    parts = re.fullmatch(r"(.*[^<>=])=(.+)", given)
    return (tidy(parts[1]), tidy(parts[2])) if parts else ("", tidy(given))


def numbers_of(grid: Grid, columns: Sequence[int]) -> Values:
    return to_numbers(grid.cells[:, list(columns)])


def as_number(text: str) -> float:
    return float(to_numbers(np.array([text], TEXT))[0])


def is_beyond_limit(text: str) -> bool:
    return _BEYOND_LIMIT.fullmatch(text) is not None


def not_a_number(grid: Grid, row: int, column: int) -> InputError:
    """The fault of a word among numbers."""
    text, advice = grid.texts(column)[row], f"list the {grid.noun} under `exclude`"
    if not np.isnan(as_number(text)):
        problem = f"{text} is too large to compute with; correct it, or {advice}"
    elif is_beyond_limit(text):
        problem = (
            f"{text!r} is beyond a limit of detection; set `censored` to limit to read such a "
            "value as its limit, or to half for half of a lower limit"
        )
    elif DATE.fullmatch(text):
        problem = f"{text!r:.60} looks like a date, and is not a plain number; {advice}"
    elif has_thousands_separator(text):
        problem = f"{text!r} has a thousands separator; save the numbers without"
    else:
        problem = (
            f"{text!r:.60} is not a plain number; correct it, list it under `gap_codes`, "
            f"or {advice} or `categorical`"
        )
    return grid.fault(row, column, problem)


def refuse(faults: Sequence[InputError]) -> None:
    """Raise them as one, so that a table is mended in one go."""
    if len(faults) == 1:
        raise faults[0]
    if faults:
        shown = "".join(f"\n  {fault}" for fault in faults[:50])
        more = f"\n  and {len(faults) - 50:,} more" * (len(faults) > 50)
        raise InputError(f"the table has {len(faults):,} faults:{shown}{more}")
