"""A user's table as discrete predictors and two-class targets."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.errors import InputError, listed
from simlab.science.cod.search import Outcome
from simlab.science.numerics.arrays import Bools
from simlab.tables import Table, read_table
from simlab.tables.table import Discretize

_PLAIN_LEVELS = 8  # whole numbers with more distinct values are measurements
_MOST_LEVELS = 64


@dataclass(frozen=True)
class CodedColumns:
    predictors: Table
    targets: dict[str, Outcome]
    notes: tuple[str, ...]


def read_columns(
    data: Any, target: str | None, discretize: Discretize | None, **reading: Any
) -> CodedColumns:
    """`reading` goes to `read_table`. Without a `target`, every column that can be one is."""
    try:
        if reading.get("missing") in ("impute", "keep"):
            raise InputError(
                "only `assess` can impute, since it does so in every refit", ("missing",)
            )
        # A search makes no splits by subject, and to it a code is one more level.
        return _read(data, target, discretize, {**reading, "groups": "none", "gap_codes": "none"})
    except InputError as error:
        if not error.place:
            raise
        argument = "target" if error.place[0] == "label" else error.place[0]
        raise InputError(f"{argument}: {error}") from None


def _read(
    data: Any, target: str | None, discretize: Discretize | None, reading: dict[str, Any]
) -> CodedColumns:
    if target is not None:
        table, labels, note = _read_with_target(data, target, discretize, reading)
        targets = {target: Outcome(labels)}
        return CodedColumns(_discrete(table, discretize), targets, (*table.notes, note))
    for key in ("class0", "positive", "classes"):
        if reading.get(key) is not None:
            raise InputError(f"`{key}` needs a `target`")
    table = read_table(data, **reading)
    predictors = _discrete(table, discretize)
    halved = table.discretized(2) if discretize == 3 else predictors
    targets = {}
    skipped: dict[str, list[str]] = defaultdict(list)
    for column, (name, levels) in enumerate(zip(halved.features, halved.levels, strict=True)):
        if len(levels or ()) == 2:
            targets[name] = Outcome(halved.values[:, column] == 1, column)
        else:
            why = "constant" if len(levels or ()) == 1 else "with more than two levels"
            skipped[why].append(name)
    if not targets:
        raise InputError("no column has two levels, as a target must; give `discretize` 2 or 3")
    notes = [
        f"Skipped as targets, {why}: {listed([*map(repr, each)])}." for why, each in skipped.items()
    ]
    return CodedColumns(predictors, targets, (*table.notes, *notes))


def _read_with_target(
    data: Any, target: str, discretize: Discretize | None, reading: dict[str, Any]
) -> tuple[Table, Bools, str]:
    """The other columns, which samples are of class 1, and a note that says so."""
    try:
        table = read_table(data, target, **reading)
    except InputError:
        if (measured := _as_measurement(data, target, reading)) is None:
            raise
    else:
        assert table.labels is not None
        if len(table.classes) > 2:
            raise InputError(f"a CoD is for two classes, not {len(table.classes)}", ("classes",))
        note = f"Class 0 of {target} is {table.classes[0]}, and class 1 is {table.classes[1]}."
        return table, table.labels, note
    if discretize not in (2, 3):
        raise InputError(
            f"the target {target!r} has {len(np.unique(measured.values)):,} different values, but "
            "needs two; correct it, choose two with `classes`, or give `discretize` 2 or 3 to "
            "split it at its median"
        )
    table = read_table(data, **{**reading, "exclude": [*reading.get("exclude", ()), target]})
    halves = measured.discretized(2)
    low, high = halves.levels[0] or ()
    note = f"{target} is split at its median: class 0 is {low}, and class 1 is {high}."
    return table, halves.values[:, 0] == 1, note


def _as_measurement(data: Any, target: str, reading: dict[str, Any]) -> Table | None:
    """The target alone, if it is numbers that make more than two classes."""
    if all(reading.get(key) is None for key in ("class0", "positive", "classes")):
        with suppress(InputError):
            alone = {"features": [target], "top_variance": None}
            table = read_table(data, **{**reading, **alone})
            return table if len(np.unique(table.values)) > 2 else None
    return None


def _discrete(table: Table, discretize: Discretize | None) -> Table:
    """Columns that are plainly discrete need no `discretize`."""
    if discretize is None:
        distinct = 1 + np.count_nonzero(np.diff(np.sort(table.values, axis=0), axis=0), axis=0)
        most = np.where((table.values % 1 == 0).all(axis=0), _PLAIN_LEVELS, 2)
        for column in np.flatnonzero(distinct > most):
            if table.levels[column] is None:
                raise InputError(
                    f"{table.features[column]!r} looks continuous, with {distinct[column]:,} "
                    "different values; give `discretize` 2, 3 or distinct"
                )
    table = table.discretized("distinct" if discretize is None else discretize)
    for name, levels in zip(table.features, table.levels, strict=True):
        if len(levels or ()) > _MOST_LEVELS:
            raise InputError(
                f"{name!r} has {len(levels or ()):,} levels, past the limit of {_MOST_LEVELS}; "
                "list it under `exclude` or, if it is numbers, give `discretize` 2 or 3"
            )
    return table
