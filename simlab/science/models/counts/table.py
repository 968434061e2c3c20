"""The table of real counts that a model is `like`."""

from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import expecting
from simlab.science.models.counts.fitting import CountFit, fit_counts
from simlab.science.models.table_block import Name, Names, TableBlock
from simlab.tables import Table, read_table

_LARGEST_LOGARITHM = 25


class CountTable(TableBlock):
    """A table of real counts, and how to read it.

    Examples
    --------
    >>> import pandas as pd
    >>> from simlab.kinds import Counts, CountTable
    >>> reads = pd.DataFrame({"TP53": [31, 52, 40], "MYC": [7, 0, 12], "ACTB": [910, 1404, 1187]})
    >>> model = Counts(like=CountTable(path=reads), informative=1)
    """

    genes_in_rows: bool | None = None
    """Whether the first column names the genes, and each other column is a sample. It must be given
    if the table has more rows than columns.
    """
    label: Name | None = None
    """The column of the samples' classes, whose differences are then not taken for dispersion."""
    labels: str | None = None
    """A sample sheet or a CLS file that has the `label` column. In Python, a DataFrame will do."""
    classes: Annotated[
        Annotated[tuple[Name, ...], Field(min_length=2)] | Literal["all"],
        expecting("`all`, or a list of two labels or more"),
    ] = "all"
    """Keep only the samples with these labels."""
    exclude: Names = ()
    """Columns that are not counts."""
    missing: Literal["drop"] | None = None
    """With `drop`, the file's rows that have a missing value are left out."""
    sheet: Name | None = None
    """The sheet to read, if the file is an Excel workbook."""
    count_column: Name | None = None
    """The column to read, if `path` is a folder with a file for each sample."""

    _fit: CountFit = PrivateAttr()

    def _load(self, sources: dict[str, Any]) -> Table:
        def read(label: str | None) -> Table:
            own = {"label": label, "genes_in_rows": bool(self.genes_in_rows)}
            options: dict[str, Any] = dict(self) | sources | own
            return read_table(options.pop("path"), **options)

        if self.label is None and self.classes != "all":
            raise InputError("needs `label`, the column that has them", ("classes",))
        table = read(self.label or (self.labels and "label"))
        if table.labels is None and "label" in table.features:
            table = read("label")
        samples, genes = table.values.shape
        if samples > genes and self.genes_in_rows is None:
            raise InputError(
                f"has {samples:,} rows and {genes:,} columns of counts; say which are the genes, "
                f"as in {{path: {self.path}, genes_in_rows: true}}"
            )
        self._fit = _fitted(table)
        return table

    @property
    def fit(self) -> CountFit:
        return self._fit


@lru_cache(maxsize=2)  # each cell of a sweep reads the table
def _fitted(table: Table) -> CountFit:
    counts = table.values
    if counts.shape[1] > limits.FEATURES:
        raise InputError(f"{counts.shape[1]:,} genes are past the limit of {limits.FEATURES:,}")
    if words := [name for name in table.features if name in table.words]:
        raise InputError(f"{words[0]!r} holds text; name it as the `label`, or in `exclude`")
    if counts.min() < 0:
        sample, gene = np.argwhere(counts < 0)[0]
        where = f"{table.features[gene]!r} is {counts[sample, gene]:g} in {table.samples[sample]}"
        raise InputError(f"{where}, but no count is negative")
    if counts.max() < _LARGEST_LOGARITHM and (counts % 1).any():
        raise InputError("holds small fractions, which look like logarithms; give the counts")
    if not (totals := counts.sum(axis=1)).all():
        raise InputError(f"every count of {table.samples[totals.argmin()]} is 0; leave it out")
    return fit_counts(counts, table.labels)
