"""From a source and the user's choices to a table."""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np

from simlab.errors import InputError, unknown
from simlab.tables import gaps
from simlab.tables.coding import Coding, Transform, in_logarithms
from simlab.tables.depth import MANY_GENES, look_like_counts
from simlab.tables.features import IDS, Features, StatedColumns, notes_on, with_note_of_codes
from simlab.tables.gaps import Missing
from simlab.tables.grid import Grid, tidy
from simlab.tables.identifiers import is_named_as_id
from simlab.tables.labels import (
    Classes,
    known_labels,
    read_labels,
    reference_class,
    rows_of_classes,
)
from simlab.tables.samples import read_samples
from simlab.tables.subjects import with_found_subjects, with_given_subjects
from simlab.tables.table import Discretize, Table
from simlab.tables.values import Censored, Notation, numbers_of, refuse

_GENES_TO_JUDGE = 1000


def read_table(
    source: Any,
    label: str | None = None,
    *,
    labels: Any = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    categorical: Sequence[str] = (),
    groups: str | None = None,
    missing: Missing | None = None,
    gap_codes: Sequence[object] | None = None,
    censored: Censored | None = None,
    transform: Transform | Literal["none"] | None = None,
    top_variance: int | None = None,
    discretize: Discretize | None = None,
    class0: object | None = None,
    positive: object | None = None,
    classes: Classes | None = None,
    genes_in_rows: bool = False,
    no_header: bool = False,
    sheet: str | None = None,
    count_column: str | None = None,
    for_diagnosis: bool = False,
) -> Table:
    """Read and check a table. One `InputError` names the row and the column of each fault.

    The arguments are the keys of the `dataset` model, where they are described. Without a `label`,
    the table has no classes and no subjects. With `for_diagnosis`, class 1 is by default the one
    that has the condition, and not the last in sorted order.
    """
    _check_choice("missing", missing, get_args(Missing))
    _check_choice("censored", censored, get_args(Censored))
    _check_choice("transform", transform, (*get_args(Transform), "none"))
    grid, skipped = read_samples(
        source, label, labels, exclude, genes_in_rows, no_header, sheet, count_column
    )
    if label is not None:
        grid = gaps.less_unlabelled(grid, label) if missing else grid
        if classes is not None:
            grid = grid.take_rows(rows_of_classes(*_label_column(grid, label), classes))
        # Its faults come first.
        _, names = read_labels(*_label_column(grid, label), classes, class0, positive)
        is_open = for_diagnosis and class0 is None and positive is None and classes in (None, "all")
        if is_open and reference_class(names) == names[1]:
            class0 = names[1]
            grid = grid.noting(f"The positive class is {names[0]!r}; `positive` can change that.")
    notation = Notation.of(grid, _as_list(gap_codes), censored)
    named = (grid.find_all(n, ("categorical", i)) for i, n in enumerate(_as_list(categorical)))
    said = StatedColumns(_taken(grid, label, groups), skipped, {*chain(*named)}, notation)
    otherwise = "to impute" if for_diagnosis else "fill them in (a study can also keep them)"
    grid, found = _read_features(grid, said, features, missing, otherwise)
    if label is not None:
        numbers, names = read_labels(*_label_column(grid, label), classes, class0, positive)
        found = found.but(labels=numbers, classes=names)
        found = _with_subjects(grid, found, said, groups, features is not None)
    found = found.but(samples=_sample_names(grid, found), notes=notes_on(grid, found))
    table = gaps.with_note_of_gaps(found.table)
    if transform == "log2":
        table = _transformed(grid, found._replace(table=table), None)
    elif transform == "log_cpm":
        library = found if features is None else _checked(said.read(grid, None))
        table = _transformed(grid, found._replace(table=table), library)
    if top_variance is not None:
        table = table.top_variance(top_variance)
    if discretize is not None:
        return table.discretized(discretize)
    return with_note_of_codes(table) if for_diagnosis and not table.transform else table


def read_alike(
    coding: Coding,
    source: Any,
    label: str,
    *,
    labels: Any = None,
    exclude: Sequence[str] = (),
    groups: str | None = None,
    missing: Missing | None = None,
    genes_in_rows: bool = False,
    no_header: bool = False,
    sheet: str | None = None,
    count_column: str | None = None,
) -> Table:
    """A second table with the features, levels and classes of a first. Columns match by name."""
    grid, _ = read_samples(source, label, labels, (), genes_in_rows, no_header, sheet, count_column)
    if gone := {tidy(name).casefold() for name in exclude} & {*map(str.casefold, grid.samples)}:
        grid = gaps.less_samples(grid, [n.casefold() in gone for n in grid.samples], "`exclude`")
    grid = gaps.less_unlabelled(grid, label) if missing else grid
    values = coding.code(grid, coding.features)
    if missing == "drop":
        has_gap = np.isnan(values.sum(axis=1))
        grid, values = gaps.less_samples(grid, list(has_gap), "a gap"), values[~has_gap]
    table = Table(
        **{each.name: getattr(coding, each.name) for each in fields(Coding)},
        values=values,
        labels=known_labels(*_label_column(grid, label), coding.classes),
        notes=grid.notes,
    )
    refuse([] if missing else [*gaps.refusal(grid, table, "to impute")])
    said = StatedColumns(_taken(grid, label, groups), set(), set(), coding.notation)
    columns = [column for name in coding.features for column in grid.matches(name)[:1]]
    others = sorted(set(range(len(grid.names))) - {*columns, *said.taken})[:MANY_GENES]
    ids = [c for c in others if is_named_as_id(grid, c, numbers_of(grid, [c])[:, 0])]
    found = Features(table, columns, dict.fromkeys(ids, IDS), [])
    table = _with_subjects(grid, found, said, groups, all_named=True).table
    return gaps.with_note_of_gaps(replace(table, samples=_sample_names(grid, found)))


def _check_choice(key: str, given: object, choices: tuple[str, ...]) -> None:
    if given is not None and given not in choices:
        raise InputError(unknown("choice", given, choices), (key,))


def _as_list(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int | float) else [*given]


def _read_features(
    grid: Grid,
    said: StatedColumns,
    names: Sequence[str] | None,
    missing: Missing | None,
    otherwise: str,
) -> tuple[Grid, Features]:
    """The samples and the features that are left once the gaps are dealt with."""
    found = said.read(grid, names)
    are_counts = _are_counts(grid, found, said, names is not None)
    if not (are_counts or said.notation.settles_codes):
        found.faults.extend(gaps.undeclared_codes(grid, found))
    drops_genes = missing == "drop" and grid.is_transposed
    if not found.faults or np.isfinite(found.table.values).any():
        found = gaps.less_features(grid, found, drops_genes and not found.faults)
    refuse([*found.faults, *(() if missing else gaps.refusal(grid, found.table, otherwise))])
    if missing == "drop" and found.table.has_gaps:
        grid = gaps.less_samples(grid, list(np.isnan(found.table.values.sum(axis=1))), "a gap")
        found = gaps.less_features(grid, _checked(said.read(grid, names)), any_gap=False)
    return grid, found.but(are_counts=are_counts)


def _checked(found: Features) -> Features:
    refuse(found.faults)
    return found


def _label_column(grid: Grid, label: str) -> tuple[Grid, int]:
    holder = grid.holder_of(label)
    if grid.is_transposed and not grid.sheet and not grid.matches(label) and len(grid.names) > 20:
        problem = f"no row is named {label!r}; if another file has the classes, give it as `labels`"
        raise InputError(f"{grid.source}: {problem}", ("label",))
    return holder, holder.find(label, ("label",))


def _own(grid: Grid, name: str) -> list[int]:
    """The table's columns that hold this fact of the samples. A gene may only share its name."""
    if grid.holder_of(name) is grid:
        return grid.matches(name)
    return [] if grid.is_transposed else grid.matches(name)


def _taken(grid: Grid, label: str | None, groups: str | None) -> set[int]:
    names = (label, None if groups == "none" else groups)
    return {column for name in names if name is not None for column in _own(grid, name)}


def _sample_names(grid: Grid, found: Features) -> tuple[str, ...]:
    columns = (grid.texts(column) for column, kind in found.left_out.items() if kind == IDS)
    return grid.samples or tuple(next((t for t in columns if len(set(t)) == len(t)), grid.rows))


def _with_subjects(
    grid: Grid, found: Features, said: StatedColumns, groups: str | None, all_named: bool
) -> Features:
    if groups is None:
        return with_found_subjects(grid, found, said, all_named)
    return found if groups == "none" else with_given_subjects(grid, found, groups)


def _are_counts(grid: Grid, found: Features, said: StatedColumns, is_part: bool) -> bool:
    """Where only some genes were asked for, others are looked at too."""
    if grid.has_counts or not is_part:
        return grid.has_counts or look_like_counts(found.table.values[:, found.numeric])
    some = range(0, len(grid.names), -(-len(grid.names) // _GENES_TO_JUDGE))
    others = [column for column in some if column not in said.taken | said.skipped]
    return len(others) >= MANY_GENES and look_like_counts(numbers_of(grid, others))


def _transformed(grid: Grid, found: Features, library: Features | None) -> Table:
    """log2(x + 1); of counts per million, if a `library` has the counts that make up the total."""
    genes = (library or found).take(library.numeric if library else [])
    if (genes.table.values < 0).any():
        found = genes  # so that the refusal names the gene
    values = in_logarithms(
        grid, found.columns, found.table.values, found.numeric, genes.table.values
    )
    return replace(
        found.table,
        values=values,
        transform="log_cpm" if library else "log2",
        counted=genes.table.features,
        are_counts=False,
    )
