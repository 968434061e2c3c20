"""From a source and the user's choices to a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from simlab.errors import InputError, unknown
from simlab.tables import gaps
from simlab.tables.features import Features, read_features
from simlab.tables.gaps import Missing
from simlab.tables.grid import Grid
from simlab.tables.identifiers import read_groups, repeated_subjects
from simlab.tables.labels import Classes, read_labels, rows_of_classes
from simlab.tables.recipe import Transform, transformed
from simlab.tables.samples import read_samples
from simlab.tables.table import Discretize, Table


def read_table(
    source: Any,
    label: str | None = None,
    *,
    labels: Any = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    groups: str | None = None,
    missing: Missing | None = None,
    transform: Transform | None = None,
    top_variance: int | None = None,
    discretize: Discretize | None = None,
    class0: object | None = None,
    positive: object | None = None,
    classes: Classes | None = None,
    genes_in_rows: bool = False,
    no_header: bool = False,
    sheet: str | None = None,
    categorical: bool = False,
    can_impute: bool = False,
) -> Table:
    """Read and check a table. Any fault is an `InputError` that names its row and column.

    Args:
        source: A path, a DataFrame, or a name such as `sklearn:breast_cancer`.
        label: The column of the classes; None if the table has none.
        labels: A sample sheet or a CLS file that has that column.
        features: The feature columns, in this order; by default all but the label and the ids.
        exclude: Columns that are not features.
        groups: The column of each sample's subject.
        missing: `drop` the file's rows that have a gap, or keep the gaps as NaN to `impute`.
        transform: `log2` of x + 1, or `log_cpm` for counts.
        top_variance: Keep this many features, those of highest variance.
        discretize: Then split each into 2 or 3 levels, or one for each "distinct" value.
        class0: The label of class 0; by default the first in sorted order.
        positive: The label of class 1.
        classes: Keep only the samples with these labels, of which the first is class 0; or `all`.
        genes_in_rows: The first column names the features and the label; the others are samples.
        no_header: The first row is data, and the columns are named 1, 2, ….
        sheet: The sheet of an Excel workbook.
        categorical: Read a column of text as a discrete feature, where it would be refused.
        can_impute: Whether the caller imputes gaps.
    """
    _check_choice("missing", missing, get_args(Missing) if can_impute else ("drop",))
    _check_choice("transform", transform, get_args(Transform))
    grid, skipped = read_samples(source, label, labels, exclude, genes_in_rows, no_header, sheet)
    if label is not None:
        grid = gaps.less_unlabelled(grid, label) if missing else grid
        holder, column = _label_column(grid, label)
        if classes is not None:
            grid = grid.take_rows(rows_of_classes(holder, column, classes))
        read_labels(*_label_column(grid, label), classes, class0, positive)  # its faults come first
    taken = {each for name in (label, groups) if name is not None for each in _own(grid, name)}
    read = partial(read_features, taken=taken, skipped=skipped, categorical=categorical)
    found = read(grid, features)
    if missing is None:
        gaps.refuse_gaps(grid, found, can_impute)
    else:
        found = gaps.less_features(grid, found, any_gap=missing == "drop" and grid.is_transposed)
    if missing == "drop" and found.table.has_gaps:
        grid = gaps.less_samples(grid, list(np.isnan(found.table.values.sum(axis=1))), "a gap")
        found = gaps.less_features(grid, read(grid, features), any_gap=False)
    table = found.table
    if transform:
        library = None if transform == "log2" else found if features is None else read(grid, None)
        table = in_logarithms(grid, found, library)
    table = replace(table, samples=_sample_names(grid, found))
    if label is not None:
        numbers, names = read_labels(*_label_column(grid, label), classes, class0, positive)
        table = _with_subjects(replace(table, labels=numbers, classes=names), grid, found, groups)
    if top_variance is not None:
        table = table.top_variance(top_variance)
    if discretize is not None:
        return table.discretized(discretize)
    return table if categorical else table.with_two_words_as_numbers()


def _check_choice(key: str, given: object, choices: tuple[str, ...]) -> None:
    if given == "impute" and given not in choices:
        raise InputError("only `assess` can impute, since it does so in every refit", (key,))
    if given is not None and given not in choices:
        raise InputError(unknown("choice", given, choices), (key,))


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


def _sample_names(grid: Grid, found: Features) -> tuple[str, ...]:
    columns = (grid.texts(column) for column in found.ids)
    return grid.samples or tuple(next((t for t in columns if len(set(t)) == len(t)), grid.rows))


def _with_subjects(table: Table, grid: Grid, found: Features, groups: str | None) -> Table:
    if groups is not None:
        return replace(table, groups=read_groups(grid, groups))
    assert table.labels is not None
    levels = zip(found.columns, found.table.levels, strict=True)
    measured = {column for column, each in levels if each is None}
    return replace(table, repeated=tuple(repeated_subjects(grid, measured, table.labels)))


def in_logarithms(grid: Grid, found: Features, library: Features | None) -> Table:
    """log2(x + 1); of counts per million, if a `library` has the counts that make up the total."""
    table, totals, counted = found.table, None, []
    if library:
        genes = _numeric(grid, library)
        totals = np.nansum(library.table.values[:, genes], axis=1)
        counted = [library.table.features[gene] for gene in genes]
        if not totals.all():
            problem = "every count is 0, so it has no counts per million; leave the sample out"
            raise InputError(f"{grid.source}, {grid.rows[totals.argmin()]}: {problem}")
    values, numeric = table.values.copy(), _numeric(grid, found)
    values[:, numeric] = transformed(values[:, numeric], totals)
    recipe = replace(
        table.recipe, transform="log_cpm" if library else "log2", counted=tuple(counted)
    )
    return replace(table, values=values, recipe=recipe)


def _numeric(grid: Grid, found: Features) -> list[int]:
    """The features that are numbers, once it is sure that none is negative."""
    if (is_negative := found.table.values < 0).any():
        row, position = np.argwhere(is_negative)[0]
        raise grid.fault(
            row,
            found.columns[position],
            f"{found.table.values[row, position]:g} is negative, which no count or intensity is; "
            "if these are logarithms already, leave out `transform`",
        )
    return [position for position, levels in enumerate(found.table.levels) if levels is None]
