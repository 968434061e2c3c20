"""Telling a column that names the samples from one that measures them."""

import re

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.tables.grid import Grid

_THING = "sample|patient|subject|case|specimen|participant|donor|record|row|array"
# The genes BID and ID1 are not ids; sample_id, SampleID and "Patient no." are.
_ID_NAME = re.compile(
    rf"(?i:|#|unnamed: 0|\.\.\.1|index|no\.?|nr\.?|name|accession|barcode|(.*[\W_])?id|id[\W_].*"
    rf"|({_THING})s?[\W_]*(id|names?|no|nr|num|number|code)?\.?)|.*[a-z]I[dD]"
)
_REMARKS = re.compile(r"(remark|note|comment|description)s?", re.IGNORECASE)
_NUMBER_WITH_UNIT = re.compile(r"\W*\d[\d.,\s]*\D*")


def is_identifier(grid: Grid, column: int, numbers: NDArray[np.float64]) -> bool:
    """Whether it is named as ids are and holds no fractions, or is remarks or unrepeated text."""
    name, found = grid.names[column], numbers[np.isfinite(numbers)]
    if _ID_NAME.fullmatch(name) and (not name or (found % 1 == 0).all()):
        return True
    if len(found):
        return False
    if _REMARKS.fullmatch(name):
        return True
    texts = grid.texts(column)
    return len(set(texts)) == len(texts) and not any(map(_NUMBER_WITH_UNIT.fullmatch, texts))


def refuse_serial_numbers(grid: Grid, columns: list[int], values: NDArray[np.float64]) -> None:
    """Stop at a feature that looks like an id under another name. Chance rarely gives these."""
    samples = len(values)
    whole = (values % 1 == 0).all(axis=0)
    for position in np.flatnonzero(whole):
        numbers, is_first = values[:, position], position == 0
        if len(np.unique(numbers)) < samples:
            continue
        rising, gapless = (np.diff(numbers) > 0).all(), np.ptp(numbers) == samples - 1
        alone = samples >= 20 and len(whole) > 1 and whole.sum() == 1
        leads = is_first and (alone or (rising and samples >= (5 if gapless else 8)))
        if leads or (gapless and samples >= 10) or (rising and samples >= 15):
            raise InputError(
                f"{grid.source}: {grid.noun} {grid.names[columns[position]]!r} has a different "
                "whole number for each sample, as an id has; list it under `exclude`, "
                "or under `features` if it is one"
            )
