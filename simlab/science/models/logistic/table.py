"""The table of real predictors that a logistic model is `like`."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from simlab import limits
from simlab.errors import InputError
from simlab.science.models.logistic.predictors import Rows
from simlab.science.models.table_block import Name, Names, TableBlock
from simlab.tables import Table, read_table


class PredictorTable(TableBlock):
    """A table of real predictors, and how to read it."""

    label: Name | None = None
    """The column of the real outcome, which is left out. By default, it is any called `label`."""
    features: Annotated[Names, Field(min_length=1)] | None = None
    """The predictors. By default, they are all the columns but the label and the identifiers."""
    exclude: Names = ()
    """Columns that are not predictors."""
    categorical: Names = ()
    """Columns of numbers that are codes for categories."""
    gap_codes: Names | None = None
    """Values that stand for a gap, such as 999; or `none`."""
    missing: Literal["drop"] | None = None
    """With `drop`, rows that have a missing value are left out."""
    sheet: Name | None = None
    """The sheet to read, if the file is an Excel workbook."""

    _table: Table = PrivateAttr()

    def _load(self, sources: dict[str, Any]) -> Table:
        def without(*outcome: str) -> Table:
            options = {key: value for key, value in self if key not in ("path", "label", "exclude")}
            return read_table(sources["path"], exclude=[*self.exclude, *outcome], **options)

        self._table = without(self.label) if self.label else without()
        if not (self.label or self.features) and "label" in self._table.features:
            self._table = without("label")
        return self._table

    def rows(self) -> Rows:
        """A categorical feature has an indicator for each level but its first."""
        table = self._table
        found: dict[str, Any] = {}
        if (size := sum(len(each) - 1 if each else 1 for each in table.levels)) > limits.FEATURES:
            raise InputError(f"{size:,} features are past the limit of {limits.FEATURES:,}")
        for name, levels, values in zip(table.features, table.levels, table.values.T, strict=True):
            indicators = {f"{name}={each}": values == i for i, each in enumerate(levels or ()) if i}
            found |= indicators or {name: values}
        return Rows(np.column_stack([*found.values()]).astype(float), tuple(found))
