"""Reading the label column as two classes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError, Place, unknown
from simlab.tables.grid import Grid, is_missing, tidy


def rows_of_classes(grid: Grid, column: int, classes: Sequence[object]) -> list[int]:
    """The samples of these two classes."""
    labels = _labels(grid, column)
    wanted = {_find(name, labels, ("classes", index)) for index, name in enumerate(classes)}
    if len(wanted) != 2:
        raise InputError("needs two different labels", ("classes",))
    grid.refuse_near_misses(column, labels, among=sorted(wanted))
    return [row for row, label in enumerate(labels) if label in wanted]


def read_labels(
    grid: Grid, column: int, class0: object | None, positive: object | None
) -> tuple[NDArray[np.bool_], tuple[str, str]]:
    """Which samples are of class 1, and the labels of the two classes."""
    labels = _labels(grid, column)
    common = [label for label, _ in Counter(labels).most_common(3)]
    if len(common) == 1:
        raise InputError(
            f"{grid.source}, {grid.noun} {grid.names[column]!r}: every label is {common[0]!r}, "
            "but two classes are needed"
        )
    if len(common) == 3:
        raise grid.fault(
            labels.index(common[2]),
            column,
            f"{common[2]!r} is a third class, besides {common[0]!r} and {common[1]!r}; "
            "correct it, or choose two with `classes`",
        )
    first, second = sorted(common, key=_order)
    if class0 is not None and _find(class0, labels, ("class0",)) == second:
        first, second = second, first
    if positive is not None and _find(positive, labels, ("positive",)) == first:
        if class0 is not None:
            raise InputError(f"{first!r} cannot be both class 1 and `class0`", ("positive",))
        first, second = second, first
    return np.array([label == second for label in labels]), (first, second)


def _labels(grid: Grid, column: int) -> list[str]:
    texts = grid.texts(column)
    for row, text in enumerate(texts):
        if is_missing(text):
            advice = "fill it in, or leave such samples out by setting `missing` to drop"
            raise grid.fault(row, column, f"the label is missing; {advice}")
    return [spelling(text) for text in texts]


def spelling(text: str) -> str:
    """1, 1.0 and 1,00 are one label."""
    number = _number(text)
    return text if number is None or not number.is_integer() else str(int(number))


def _number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _order(label: str) -> tuple[float, str]:
    """Numbers by value, then text as Python sorts it."""
    number = _number(label)
    return np.inf if number is None else number, label


def _find(name: object, labels: list[str], place: Place) -> str:
    wanted, present = spelling(tidy(name)), sorted(set(labels))
    alike = [label for label in present if label.casefold() == wanted.casefold()]
    if not alike:
        raise InputError(unknown("label", wanted, present), place)
    return wanted if wanted in alike else alike[0]
