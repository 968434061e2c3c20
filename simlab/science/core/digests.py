"""Digests of users' code and objects that are the same in every process.

The digest of a user's code names each of simlab's public classes and functions that the code uses,
with the module that it had in the first release. first_release.json lists those, so it is part of
the store format, and is never edited.
"""

import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

_BOOKKEEPING = ("_abc_impl", "model_config")


def digest_of(value: object) -> str:
    """Follows a function or class into the user's own functions and constants that it uses.

    Comments, line numbers and file names do not count. Installed libraries count by name alone, and
    simlab by the names of its first release.
    """
    digest = hashlib.sha256()
    for token in _Walk(_package(value)).tokens(value):
        data = token if isinstance(token, bytes) else token.encode(errors="backslashreplace")
        digest.update(b"%d:" % len(data) + data)
    return digest.hexdigest()


def stable_repr(value: object) -> str:
    """Stands for an object in JSON, where its `repr` would hold an address or leave a part out."""
    return f"<{getattr(value, '__name__', type(value).__name__)} {digest_of(value)[:16]}>"


def _package(value: object) -> str:
    """A kind that a package provides is followed into that package, installed though it is."""
    is_kind = isinstance(value, type) and issubclass(value, BaseModel)
    return value.__module__.partition(".")[0] if is_kind else ""


@cache
def _library_folders() -> list[str]:
    return [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]


def is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package == "simlab":
        return True
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None or package == "__main__":
        return False
    path = Path(file)
    return "site-packages" in path.parts or any(map(path.is_relative_to, _library_folders()))


class _Walk:
    def __init__(self, own_package: str) -> None:
        self.own_package = own_package
        self.enclosing: list[int] = []
        self.definitions: set[object] = set()

    def is_own(self, module: str | None) -> bool:
        module = module or "__main__"
        return module.partition(".")[0] == self.own_package or not is_library(module)

    def tokens(self, value: Any) -> Iterator[str | bytes]:
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            yield repr(value)
        elif id(value) in self.enclosing:
            yield "cycle"
        else:
            self.enclosing.append(id(value))
            yield type(value).__name__
            for part in self.parts(value):
                yield from [part] if type(part) is bytes else self.tokens(part)
            yield "end"
            self.enclosing.pop()

    def parts(self, value: Any) -> list[Any]:
        is_wrapper = isinstance(value, FunctionType) and hasattr(value, "__wrapped__")
        if is_wrapper and not self.is_own(value.__globals__.get("__name__")):
            return [value.__wrapped__]  # a library's decorator, which takes the function's name
        if isinstance(value, type | FunctionType):
            if value in self.definitions:
                return [value.__qualname__, ""]
            if not self.is_own(value.__module__):
                module = lasting_module(value) if _is_simlabs(value) else value.__module__
                return [value.__qualname__, module]
            self.definitions.add(value)
            return _class_parts(value) if isinstance(value, type) else self.function_parts(value)
        match value:
            case CodeType():
                return [value.co_code, value.co_names, value.co_consts, value.co_exceptiontable]
            case ModuleType():
                return [value.__name__]
            case property():
                return [value.fget]
            case cached_property():
                return [value.func]
            case np.ndarray() if not value.dtype.hasobject:
                return [str(value.dtype), value.shape, value.tobytes()]
            case list() | tuple():
                return list(value)
            case Mapping():
                return list(value.items())
            case set() | frozenset():
                return sorted(map(digest_of, value))
        return _object_parts(value)

    def function_parts(self, function: FunctionType) -> list[Any]:
        code, scope = function.__code__, function.__globals__
        if function.__doc__ and code.co_consts[:1] == (function.__doc__,):
            code = code.replace(co_consts=(None, *code.co_consts[1:]))
        names = sorted(set(_names_in(code)))
        used = {name: scope[name] for name in names if name in scope}
        modules = [each for each in used.values() if isinstance(each, ModuleType)]
        for module in modules:
            if self.is_own(module.__name__):
                found = {name: vars(module)[name] for name in names if name in vars(module)}
                used |= {f"{module.__name__}.{name}": each for name, each in found.items()}
                modules += [m for m in found.values() if type(m) is ModuleType and m not in modules]
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        return [code, function.__defaults__, function.__kwdefaults__, closure, used]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _class_parts(cls: type) -> list[Any]:
    members = {
        name: member
        for name, member in sorted(vars(cls).items())
        if isinstance(member, FunctionType) or not (name in _BOOKKEEPING or name.endswith("__"))
    }
    return [cls.__name__, cls.__bases__, members, vars(cls).get("__private_attributes__")]


def _object_parts(value: Any) -> list[Any]:
    """What a decorator has wrapped, or else what pickling would save."""
    if wrapped := getattr(value, "__wrapped__", None):
        return [wrapped]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # a lock or an open file, which says nothing about results
        return []
    if isinstance(reduced, str):
        return [reduced]
    parts: list[Any] = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if isinstance(value, BaseModel):
        parts[2] = parts[2] | {"__dict__": _without_later_fields(value)}
    return parts


def _is_simlabs(definition: type | FunctionType) -> bool:
    return definition.__module__.partition(".")[0] == "simlab"


def _without_later_fields(block: BaseModel) -> dict[str, Any]:
    """A field that simlab has added since its first release counts only where it is set."""
    base = next((each for each in type(block).__mro__ if _is_simlabs(each)), BaseModel)
    later = getattr(base, "model_fields", {}).keys() - released_fields(base)
    unset = later - block.model_fields_set
    return {name: value for name, value in vars(block).items() if name not in unset}


@cache
def _first_release() -> dict[str, dict[str, Any]]:
    return json.loads(files(__package__).joinpath("first_release.json").read_bytes())


def lasting_module(definition: Any) -> str:
    """A name for the module of one of simlab's classes or functions, which no move changes."""
    return _first_release().get(definition.__qualname__, {}).get("module", "simlab")


def released_fields(cls: type) -> list[str]:
    return _first_release().get(cls.__qualname__, {}).get("fields", [])
