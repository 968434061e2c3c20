"""How a model names a table and its columns."""

import json
import os
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, PrivateAttr, ValidationInfo, model_validator

from simlab.errors import InputError
from simlab.science.core.kinds import SpecBlock
from simlab.tables import Table
from simlab.tables.sources import SKLEARN

_FRAME = "<DataFrame>"


def _as_text(given: Any) -> Any:
    return str(given) if isinstance(given, int | float | np.generic) else given


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]
ClassLabel = Annotated[str | bool, BeforeValidator(_as_text)]


def with_files(
    given: Mapping[str, Any], info: ValidationInfo
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys as a spec keeps them, and the source of each file.

    The paths stay as they were written, so that a study can move with its table.
    """
    folder = (info.context or {}).get("folder")
    files = [key for key in ("path", "labels") if given.get(key) is not None]
    sources = {key: _located(given[key], folder, key) for key in files}
    written = {key: str(given[key]) if isinstance(sources[key], str) else _FRAME for key in files}
    return {**given, **written}, sources


def _located(source: Any, folder: Path | None, key: str) -> Any:
    """Where a file is, or any other source as it is."""
    if not isinstance(source, str | os.PathLike) or str(source).startswith(SKLEARN):
        return source
    if source == _FRAME:
        raise InputError("was a DataFrame, which a store does not keep; give it again", (key,))
    return str((folder or Path()) / Path(source).expanduser())


class TableBlock(SpecBlock):
    """A table, and how to read it. Its path alone may stand for the mapping."""

    path: str
    """The table's file. In Python, it may be a DataFrame."""

    _digest: str = PrivateAttr()

    @abstractmethod
    def _load(self, sources: dict[str, Any]) -> Table:
        """Read the table, and keep what the model needs, so that workers need no file."""

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: Any, info: ValidationInfo) -> Self:
        if isinstance(given, cls):
            return given
        written, sources = with_files(
            given if isinstance(given, Mapping) else {"path": given}, info
        )
        block = validate(written)
        try:
            block._digest = block._load(sources).digest
        except InputError as error:
            raise (error if error.place else error.under("path")) from None
        return block

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, handler(schema)]}

    @property
    def digest(self) -> str:
        return self._digest

    def fingerprint(self, of: str) -> dict[str, str]:
        view = json.dumps(self.model_dump(mode="json", exclude_defaults=True))
        return {f"the table of {of} {view}": self.digest}
