"""The public classes and functions of the first release, as stores and seeds still know them.

The digest of a user's code names each of these that the code uses, with the module that it had
then. first_release.json is therefore part of the store format, and is never edited.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return json.loads(files(__package__).joinpath("first_release.json").read_bytes())


def lasting_module(definition: Any) -> str:
    """A name for the module of one of simlab's classes or functions, which no move changes."""
    return _entries().get(definition.__qualname__, {}).get("module", "simlab")


def released_fields(cls: type) -> list[str]:
    return _entries().get(cls.__qualname__, {}).get("fields", [])
