"""The candidates that a base rule and a grid of its parameters stand for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from pydantic import ValidationError

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.kinds import Kind, kinds_of
from simlab.science.core.templates import KindName
from simlab.science.rules.base import Rule


def grid_rules(base: Any, grid: Mapping[str, Sequence[Any]]) -> Iterator[Rule]:
    """The last key varies fastest. A dotted key reaches into a block, as `select.features` does."""
    if (count := math.prod(map(len, grid.values()))) > limits.CANDIDATES:
        message = f"makes {count:,} candidates; the limit is {limits.CANDIDATES:,}"
        raise InputError(message, ("grid",))
    base = _as_mapping(Rule.parse(base) if hasattr(base, "get_params") else base, "base")
    for values in product(*grid.values()):
        block = base
        for key, value in zip(grid, values, strict=True):
            block = _with_value(block, _path(base, key), value)
        try:
            yield Rule.parse(block)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault.get("ctx", {}).get("error", fault["msg"])
            raise _blamed(cause, (*fault["loc"], *getattr(cause, "place", ())), grid) from None
        except InputError as error:
            raise _blamed(error, error.place, grid) from None


def _path(base: Mapping[str, Any], key: str) -> list[str]:
    """A scikit-learn parameter needs no `params.` in front."""
    path = key.split(".")
    is_theirs = (
        base.get("kind") == "sklearn" and path[0] not in kinds_of("rule")["sklearn"].model_fields
    )
    return ["params", *path] if is_theirs else path


def _with_value(block: Any, path: list[str], value: Any) -> dict[str, Any]:
    key, *rest = path
    block = _as_mapping(block, "grid")
    return block | {key: _with_value(block.get(key) or {}, rest, value) if rest else value}


def _as_mapping(block: Any, blame: str) -> dict[str, Any]:
    if isinstance(block, Kind | type) and hasattr(block, "kind"):
        owner = block if isinstance(block, type) else type(block)
        given = getattr(block, "__pydantic_fields_set__", ()) if isinstance(block, Kind) else ()
        return {"kind": KindName.of(owner), **{key: getattr(block, key) for key in given}}
    if not isinstance(block, str | Mapping):
        raise InputError(f"{block!r:.40} has no keys to set", (blame,))
    return {"kind": block} if isinstance(block, str) else dict(block)


def _blamed(cause: object, place: tuple[Any, ...], grid: Mapping[str, Any]) -> InputError:
    """The fault of a key that the grid has set is reported there."""
    dotted = ".".join(map(str, place))
    keys = (key for key in grid if f".{key}." in f".{dotted}.")
    return InputError(str(cause), next((("grid", key) for key in keys), ("base", *place)))
