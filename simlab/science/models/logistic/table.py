"""The table of real predictors that a logistic model is `like`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.kinds import SpecBlock
from simlab.science.models.dataset import _FRAME, Name, Names, _located
from simlab.science.models.logistic.predictors import Rows
from simlab.tables import Table, read_table


class PredictorTable(SpecBlock):
    """A table of real predictors, and how to read it."""

    path: str
    """The table's file, or a name such as `sklearn:breast_cancer`. In Python, it may be a
    DataFrame.
    """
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

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: Any, info: ValidationInfo) -> Self:
        """The rows are read now and travel with the object, so that workers need no file."""
        if isinstance(given, cls):
            return given
        given = given if isinstance(given, Mapping) else {"path": given}
        if given.get("path") is None:
            raise InputError("needs the `path` of a table")
        source = _located(given["path"], (info.context or {}).get("folder"), "path")
        block = validate(
            {**given, "path": str(given["path"]) if isinstance(source, str) else _FRAME}
        )
        options = {key: value for key, value in block if key not in ("path", "label", "exclude")}
        outcome = block.label and [block.label]
        table = read_table(source, exclude=[*block.exclude, *(outcome or ())], **options)
        if not (outcome or block.features) and "label" in table.features:
            table = read_table(source, exclude=[*block.exclude, "label"], **options)
        block._table = table
        return block

    @property
    def digest(self) -> str:
        return self._table.digest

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
