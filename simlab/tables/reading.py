"""From a source and the user's choices to a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from simlab.errors import InputError
from simlab.tables.features import read_features
from simlab.tables.grid import Grid
from simlab.tables.labels import keep_classes, read_labels
from simlab.tables.sources import read_grid
from simlab.tables.table import Discretize, Table


def read_table(
    source: Any,
    label: str | None = None,
    *,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    top_variance: int | None = None,
    discretize: Discretize | None = None,
    class0: object | None = None,
    classes: Sequence[object] | None = None,
    genes_in_rows: bool = False,
    sheet: str | None = None,
    categorical: bool = False,
) -> Table:
    """Read and check a table. Any fault is an `InputError` that names its row and column.

    Args:
        source: A path, a DataFrame, or a name such as `sklearn:breast_cancer`.
        label: The column of the two classes; None if the table has none.
        features: The feature columns, in this order; by default all but the label and the ids.
        exclude: Columns that are not features.
        top_variance: Keep this many features, those of highest variance.
        discretize: Then split each into 2 or 3 levels, or one for each "distinct" value.
        class0: The label of class 0; by default the first in sorted order.
        classes: Keep only the samples with these two labels. The first is class 0.
        genes_in_rows: The first column names the features and the label; the others are samples.
        sheet: The sheet of an Excel workbook.
        categorical: Read a column of text as a discrete feature, where it would be refused.
    """
    grid, excluded = _oriented(read_grid(source, sheet, label), exclude, genes_in_rows)
    if label is None:
        table = read_features(grid, None, features, excluded, categorical)
    else:
        column = grid.find(label, ("label",))
        if classes is not None:
            grid = keep_classes(grid, column, classes)
            class0 = classes[0] if class0 is None else class0
        labels, names = read_labels(grid, column, class0)
        table = read_features(grid, column, features, excluded, categorical)
        table = replace(table, labels=labels, classes=names)
    if top_variance is not None:
        table = table.top_variance(top_variance)
    return table if discretize is None else table.discretized(discretize)


def _oriented(grid: Grid, exclude: Sequence[str], genes_in_rows: bool) -> tuple[Grid, set[int]]:
    """The grid with samples in rows, and its excluded columns."""
    names = dict(enumerate(exclude))
    if genes_in_rows:
        # A column of annotations would pass for a sample, so it can be excluded too.
        annotations = {column for name in exclude for column in grid.matches(name)}
        names = {index: name for index, name in names.items() if not grid.matches(name)}
        grid = grid.transposed(without=annotations)
        if not grid.rows:
            raise InputError(f"{grid.source}: no column is left to be a sample")
    found = (grid.find_all(name, ("exclude", index)) for index, name in names.items())
    return grid, {column for columns in found for column in columns}
