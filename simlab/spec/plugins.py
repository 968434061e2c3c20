"""Loading the user's own kinds, and telling whether a spec needs any."""

import re
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType
from typing import Any

from simlab.errors import InputError
from simlab.science.core.kinds import PLUGIN_MODULES, kinds_of, roles
from simlab.science.core.templates import reference

_HOLD_KINDS = (
    "kind",
    "model",
    "prior",
    "rules",
    "estimators",
    "measures",
    "intervals",
    "tests",
    "record",
    "base",
    "train",
    "test",
    "steps",
    "select",
    "candidates",
    "by",
    "measure",
)
_NOT_KINDS = (("by", "mean"), ("by", "median"))  # of `impute`


def load_plugins(paths: Sequence[Path], folder: Path) -> None:
    """Run each file. The classes that it defines register themselves."""
    for index, given in enumerate(paths):
        path = folder / given.expanduser()
        try:
            source = path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}", ("plugins", index)) from None
        try:
            with _passing_module(path) as module:
                exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            PLUGIN_MODULES[path.stem] = module
        except (Exception, SystemExit) as error:
            raise InputError(_explain(error, path), ("plugins", index)) from None


@contextmanager
def _passing_module(path: Path) -> Iterator[ModuleType]:
    """A module that can be imported only while its file runs, like the neighbours it imports.

    What cannot be imported is pickled by value, and so reaches workers that lack the files.
    """
    module = ModuleType("simlab_plugin_" + re.sub(r"\W", "_", path.stem))
    module.__file__, folder = str(path), str(path.parent)
    before, was_importable = set(sys.modules), folder in sys.path
    sys.modules[module.__name__] = module
    if not was_importable:
        sys.path.append(folder)
    invalidate_caches()
    try:
        yield module
    finally:
        if not was_importable:
            sys.path.remove(folder)
        for name in sys.modules.keys() - before:
            if name == module.__name__ or _is_neighbour(name, path.parent):
                del sys.modules[name]


def _is_neighbour(name: str, folder: Path) -> bool:
    package, file = name.partition(".")[0], getattr(sys.modules[name], "__file__", None)
    if file is None or package == "simlab":
        return False
    return Path(file) == folder / f"{package}.py" or Path(file).is_relative_to(folder / package)


def _explain(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.filename or path}, line {error.lineno or 1}: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    where = f"{path}, line {lines[-1]}" if lines else path
    cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"{where}: {cause}"


def names_user_code(spec: Mapping[str, Any]) -> bool:
    """Whether preparing this JSON spec could import or run anything but simlab.

    It does so with `plugins`, with a `sklearn` rule, and with any kind that is not built in.
    """
    known = [kind for role in roles() for kind in kinds_of(role).values() if kind.is_built_in()]
    safe = {kind.kind for kind in known} - {"sklearn"} | {"all"}
    sweep = spec.get("sweep")
    axes = dict(sweep) if isinstance(sweep, Mapping) else {}
    blocks = {key: spec[key] for key in spec.keys() - {"precision", "figure"}}  # these hold labels
    return bool(spec.get("plugins")) or not safe.issuperset(_kind_names(blocks, "", axes))


def _kind_names(block: Any, field: str, axes: dict[str, Any]) -> Iterator[str]:
    """The names in a block that stand where a kind does. Takes each axis it follows from `axes`."""
    is_kind = field in _HOLD_KINDS and (field, block) not in _NOT_KINDS
    if isinstance(block, Mapping):
        for key, value in block.items():
            # The keys of `sweep` are axes, and its values count where they are referred to.
            inside = [*value.values()] if key == "sweep" and isinstance(value, Mapping) else value
            yield from _kind_names(inside, str(key).rpartition(".")[2], axes)
    elif isinstance(block, list | tuple):
        for value in block:
            yield from _kind_names(value, field, axes)
    elif is_kind and (axis := reference(block)):
        values = axes.pop(axis, ())
        yield from _kind_names(
            [*values.values()] if isinstance(values, Mapping) else values, field, axes
        )
    elif isinstance(block, str) and (is_kind or block == "sklearn"):
        yield block
