"""What the tables that a model can be `like` share."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

from pydantic import PrivateAttr, ValidationInfo, model_validator

from simlab.errors import InputError
from simlab.science.core.kinds import SpecBlock
from simlab.science.models.dataset import _FRAME, _located
from simlab.tables import Table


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
        given = given if isinstance(given, Mapping) else {"path": given}
        folder = (info.context or {}).get("folder")
        files = [key for key in ("path", "labels") if given.get(key) is not None]
        sources = {key: _located(given[key], folder, key) for key in files}
        written = {k: str(given[k]) if isinstance(sources[k], str) else _FRAME for k in files}
        block = validate({**given, **written})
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
