"""Reading the label column as classes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.errors import InputError, Place, listed, unknown
from simlab.tables.grid import Grid, is_missing, tidy

Classes = Sequence[object] | Literal["all"]

_WITHOUT_THE_CONDITION = re.compile(
    r"controls?|ctr?l|hc|healthy|normal|benign|good|no|not|non.*|without|neg|negative|absent|false"
    r"|un(treated|affected|exposed|infected)|placebo|vehicle|mock|sham|baseline|reference"
    r"|wt|wild|wildtype|a?live|living|survived|survivor|[-−]"
)


def rows_of_classes(grid: Grid, column: int, classes: Classes) -> list[int]:
    """The samples of these classes."""
    labels = _labels(grid, column)
    wanted = _listed(labels, classes)
    grid.refuse_near_misses(
        column, labels, among=sorted(wanted, key=Counter(labels).__getitem__, reverse=True)
    )
    return [row for row, label in enumerate(labels) if label in wanted]


def read_labels(
    grid: Grid, column: int, classes: Classes | None, class0: object | None, positive: object | None
) -> tuple[NDArray[Any], tuple[str, ...]]:
    """Each sample's class, as booleans if there are two; and the label of each class."""
    labels = _labels(grid, column)
    common = [label for label, _ in Counter(labels).most_common(3)]
    if len(common) == 1:
        raise InputError(
            f"{grid.source}, {grid.noun} {grid.names[column]!r}: every label is {common[0]!r}, "
            "but two classes are needed"
        )
    if len(common) == 3 and classes is None:
        sizes = [f"{label!r} ({size:,})" for label, size in Counter(labels).most_common()]
        raise grid.fault(
            labels.index(common[2]),
            column,
            f"{common[2]!r} is a third class, among {listed(sizes, 10)}; "
            "correct it, or choose two with `classes`, or set `classes` to all",
        )
    names = _listed(labels, classes or "all")
    if class0 is not None:
        names.sort(key=_find(class0, labels, ("class0",)).__ne__)
    if positive is not None:
        if len(names) > 2:
            raise InputError(f"is for two classes, but there are {len(names)}", ("positive",))
        if class0 is not None and _find(positive, labels, ("positive",)) == names[0]:
            raise InputError(f"{names[0]!r} cannot be both class 1 and `class0`", ("positive",))
        names.sort(key=_find(positive, labels, ("positive",)).__eq__)
    return _numbered(labels, names), tuple(names)


def known_labels(grid: Grid, column: int, classes: Sequence[str]) -> NDArray[Any]:
    """Each sample's class among those of another table."""
    labels = _labels(grid, column)
    names = {}
    for label in dict.fromkeys(labels):
        try:
            names[label] = _find(label, list(classes), ())
        except InputError as error:
            raise grid.fault(labels.index(label), column, str(error)) from None
    return _numbered([names[label] for label in labels], classes)


def reference_class(classes: Sequence[str]) -> str | None:
    """Of two classes, the one whose label says that it lacks the condition, if just one does."""
    lacking = [
        label
        for label in classes
        if any(map(_WITHOUT_THE_CONDITION.fullmatch, re.findall(r"[a-z]+|^.$", label.casefold())))
    ]
    return lacking[0] if len(classes) == 2 and len(lacking) == 1 else None


def _numbered(labels: list[str], classes: Sequence[str]) -> NDArray[Any]:
    return np.array([*map(classes.index, labels)], bool if len(classes) == 2 else np.uint8)


def _listed(labels: list[str], classes: Classes) -> list[str]:
    """As the table spells them."""
    if isinstance(classes, str) and classes == "all":
        names = sorted(set(labels), key=by_value)
    else:
        names = [_find(name, labels, ("classes", index)) for index, name in enumerate(classes)]
        if len(set(names)) < max(2, len(names)):
            raise InputError("needs two different labels or more, or `all`", ("classes",))
    if len(names) > limits.CLASSES:
        message = f"{len(names):,} different labels are past the limit of {limits.CLASSES} classes"
        raise InputError(message, ("classes",))
    return names


def _labels(grid: Grid, column: int) -> list[str]:
    texts = grid.texts(column)
    spelt = {text: spelling(text) for text in dict.fromkeys(texts)}
    for text in filter(is_missing, spelt):
        advice = "fill it in, or leave such samples out by setting `missing` to drop"
        raise grid.fault(texts.index(text), column, f"the label is missing; {advice}")
    return [spelt[text] for text in texts]


def spelling(text: str) -> str:
    """1, 1.0 and 1,00 are one label."""
    number = _number(text)
    is_exact = number is not None and number.is_integer() and abs(number) < 2**53
    return str(int(number or 0)) if is_exact else text


def _number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def by_value(label: str) -> tuple[float, str]:
    """Numbers by value, then text as Python sorts it."""
    number = _number(label)
    return np.inf if number is None else number, label


def _find(name: object, labels: list[str], place: Place) -> str:
    wanted, present = spelling(tidy(name)), sorted(set(labels))
    alike = [label for label in present if label.casefold() == wanted.casefold()]
    if not alike:
        raise InputError(unknown("label", wanted, present), place)
    return wanted if wanted in alike else alike[0]
