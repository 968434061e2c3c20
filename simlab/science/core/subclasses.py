"""Users' subclasses: the names that they may not take, and the shortcuts that they outdate.

Overriding a method, or giving a field a new default, is no clash: the user's version serves both.
"""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from types import CodeType
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from simlab.errors import InputError


def check_members(name: str, bases: tuple[type, ...], namespace: Mapping[str, Any]) -> None:
    """Refuse a class whose member cannot stand in for simlab's of that name."""
    ancestors = [each for base in bases for each in base.__mro__]
    ours = [each for each in ancestors if _is_ours(each) and issubclass(each, BaseModel)]
    mixins = [vars(each) for each in ancestors if not issubclass(each, BaseModel)]
    for base in ours:
        for members in (namespace, *mixins):
            for key, member in members.items():
                is_code = inspect.isroutine(member) or isinstance(member, property)
                if is_code and key in base.model_fields:
                    raise _clash(name, key, "parameter", base)
                if inspect.isfunction(member) and not _can_override(member, key, base):
                    raise _clash(name, key, "member", base)
        for key, hint in namespace.get("__annotations__", {}).items():
            inherited = vars(base).get(key)
            is_code = inspect.isfunction(inherited) or isinstance(inherited, property)
            if is_code and "ClassVar" not in str(hint):
                raise _clash(name, key, "member", base)


def check_fields(block: BaseModel) -> None:
    """Refuse a value of a field that the user has declared again, if it was not meant for simlab.

    It was not if simlab's field cannot take it. Nor was it if the user's own code acts on it, and
    it would also turn on something of simlab's that is off by default.
    """
    cls = type(block)
    base: Any = next(filter(_is_ours, cls.__mro__))
    own = [each for each in cls.__mro__ if not _is_ours(each) and each not in BaseModel.__mro__]
    declared = {key for each in own for key in inspect.get_annotations(each)}
    for key in sorted(declared & base.model_fields.keys() - {"name"}):
        field, value = base.model_fields[key], getattr(block, key)
        turns_on = (field.default is None or field.default is False) and value is not field.default
        if not _takes(base, key, value) or (turns_on and key in _names_used(own)):
            raise _clash(cls.__name__, key, "parameter", base)


def _clash(name: str, key: str, sort: str, base: type) -> InputError:
    return InputError(
        f"`{key}` of {name} clashes with the {sort} `{key}` that it inherits from simlab's "
        f"{base.__name__}; rename yours"
    )


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("simlab.")


def _can_override(function: Any, key: str, base: type) -> bool:
    """Whether simlab can call it as it calls its own. One that the user must write is not tried."""
    inherited = vars(base).get(key)
    if key.endswith("__") or getattr(inherited, "__isabstractmethod__", False):
        return True
    if not inspect.isfunction(inherited):
        return not isinstance(inherited, property)
    required = inherited.__code__.co_argcount - len(inherited.__defaults__ or ())
    with suppress(TypeError):
        return bool(inspect.signature(function).bind(*range(required)))
    return False


def _takes(base: type[BaseModel], key: str, value: Any) -> bool:
    try:
        _validator(base, key).validate_python([value])
    except (ValueError, TypeError):
        return False
    return True


@cache
def _validator(base: type[BaseModel], key: str) -> TypeAdapter[Any]:
    """Of a list of the field's values, since an adapter of a bare model takes no `config`."""
    hint: Any = base.model_fields[key].rebuild_annotation()
    return TypeAdapter(list[hint], config=ConfigDict(arbitrary_types_allowed=True))


def _names_used(classes: list[type]) -> set[str]:
    members = (member for each in classes for member in vars(each).values())
    functions = (getattr(each, "fget", None) or getattr(each, "func", each) for each in members)
    codes = (inspect.unwrap(each).__code__ for each in functions if inspect.isfunction(each))
    return {name for code in codes for name in _names_in(code)}


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


@cache
def overridden_since(cls: type, member: str) -> frozenset[str]:
    """The inherited methods and properties that users' classes redefine after `member`'s class."""
    classes, found = list(cls.__mro__), set()
    while member not in vars(classes[0]):
        later = classes.pop(0)
        if not later.__module__.startswith("simlab."):
            found |= {
                name
                for name, value in vars(later).items()
                if _is_code(name, value) and any(name in vars(each) for each in classes)
            }
    return frozenset(found)


def _is_code(name: str, value: object) -> bool:
    is_bookkeeping = name.startswith(("__", "model_"))
    return not is_bookkeeping and (callable(value) or hasattr(value, "__get__"))
