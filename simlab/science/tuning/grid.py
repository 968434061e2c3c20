"""The candidates that a base rule and a grid of its parameters stand for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from pydantic import ValidationError

from simlab import limits
from simlab.errors import InputError, listed
from simlab.science.core.kinds import Kind, kinds_of
from simlab.science.core.templates import KindName
from simlab.science.methods import Rule
from simlab.science.steps.base import Step


def grid_rules(base: Any, grid: Mapping[str, Sequence[Any]]) -> Iterator[Rule]:
    """The last key varies fastest. A dotted key reaches into a block, as `select.features` does."""
    if (count := math.prod(map(len, grid.values()))) > limits.CANDIDATES:
        message = f"makes {count:,} candidates; the limit is {limits.CANDIDATES:,}"
        raise InputError(message, ("grid",))
    base = _as_mapping(base, "base")
    for values in product(*grid.values()):
        block = base
        for key, value in zip(grid, values, strict=True):
            block = _with_value(block, key.split("."), value)
        try:
            yield Rule.parse(block)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault.get("ctx", {}).get("error", fault["msg"])
            raise _blamed(cause, (*fault["loc"], *getattr(cause, "place", ())), grid) from None
        except InputError as error:
            raise _blamed(error, error.place, grid) from None


def _with_value(block: Any, path: list[str], value: Any) -> Any:
    if isinstance(block, list | tuple):
        place, rest = _place(block, path[0]), path[1:]
        step = _with_value(block[place], rest, value) if rest else value
        return [*block[:place], step, *block[place + 1 :]]
    block = _as_mapping(block, "grid")
    key, *rest = _in_full(block, path)
    return block | {key: _with_value(block.get(key) or {}, rest, value) if rest else value}


def _in_full(block: Mapping[str, Any], path: list[str]) -> list[str]:
    """A key needs no `params.` in front for scikit-learn, nor `steps.` or `base.` in a pipeline."""
    kind = block.get("kind")
    if kind not in ("sklearn", "pipeline") or path[0] in kinds_of("rule")[kind].model_fields:
        return path
    if kind == "sklearn":
        return path if path == ["once"] else ["params", *path]
    is_of_a_step = path[1:] and path[0] in _step_kinds(block.get("steps", ()))
    return ["steps" if is_of_a_step else "base", *path]


def _place(steps: Sequence[Any], key: str) -> int:
    """A step goes by its kind, or by its position from 0."""
    kinds = _step_kinds(steps)
    if kinds.count(key) == 1:
        return kinds.index(key)
    if not (key.isdecimal() and int(key) < len(kinds)):
        known = listed([f"{place} ({kind})" for place, kind in enumerate(kinds)])
        raise InputError(f"{key!r} does not name one step; they are {known}", ("grid",))
    return int(key)


def _step_kinds(steps: Sequence[Any]) -> list[str]:
    return [str(_as_mapping(step, "base").get("kind")) for step in steps]


def _as_mapping(block: Any, blame: str) -> dict[str, Any]:
    if hasattr(block, "get_params"):
        block = Rule.parse(block) if hasattr(block, "predict") else Step.parse(block)
    if isinstance(block, Kind | type) and hasattr(block, "kind"):
        owner = block if isinstance(block, type) else type(block)
        given = getattr(block, "__pydantic_fields_set__", ()) if isinstance(block, Kind) else ()
        return {"kind": KindName.of(owner), **{key: getattr(block, key) for key in given}}
    if not isinstance(block, str | Mapping):
        raise InputError(f"{block!r:.40} has no keys to set", (blame,))
    return {"kind": block} if isinstance(block, str) else dict(block)


def _blamed(cause: object, place: tuple[Any, ...], grid: Mapping[str, Any]) -> InputError:
    """The fault of a key that the grid has set is reported there."""
    dotted, last = ".".join(map(str, place)), place[-1] if place else ""
    keys = (key for key in grid if f".{key}." in f".{dotted}." or key.endswith(f".{last}"))
    return InputError(str(cause), next((("grid", key) for key in keys), ("base", *place)))
