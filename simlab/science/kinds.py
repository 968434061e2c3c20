"""A kind is a small frozen class: its fields are its spec, and its docstring is its help."""

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_serializer, model_validator
from pydantic.alias_generators import to_snake

from simlab.errors import InputError, unknown

_REGISTRY: dict[str, dict[str, type["Kind"]]] = defaultdict(dict)


class Block(BaseModel):
    """A validated, immutable mapping in a spec."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        keys = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key, value in given.items():
            if key not in keys:
                raise InputError(unknown("key", key, keys), (key,))
            # Python would take `true` for the number 1.
            if isinstance(value, bool) and "bool" not in str(keys[key].annotation):
                raise InputError(f"cannot be {str(value).lower()}", (key,))
        return given


class Kind(Block):
    """A block that a spec selects by name. Defining a subclass with a `kind` registers it."""

    kind: ClassVar[str]
    role: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" not in vars(cls):
            if cls.is_built_in():
                return
            cls.kind = to_snake(cls.__name__)
        if not cls.is_built_in():
            taken = kinds_of(cls.role).get(cls.kind)
            if taken and taken.is_built_in():
                raise InputError(f"{cls.__name__}: {cls.kind!r} is a built-in {cls.role}")
        _REGISTRY[cls.role][cls.kind] = cls

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith("simlab.")

    @classmethod
    def parse(cls, given: Any, *, folder: Path | None = None) -> Self:
        """The object for a spec entry: a kind's name, a mapping with `kind`, or the object.

        Validators find the `folder` that paths are relative to in their context.
        """
        if isinstance(given, cls):
            return given
        if isinstance(given, type) and issubclass(given, cls):
            return given()
        choices = {name: kind for name, kind in kinds_of(cls.role).items() if issubclass(kind, cls)}
        fields = {"kind": given} if isinstance(given, str) else given
        if not isinstance(fields, Mapping) or "kind" not in fields:
            raise InputError(f"needs a `kind`, one of {', '.join(choices)}")
        if not isinstance(fields["kind"], str) or fields["kind"] not in choices:
            raise InputError(unknown(cls.__name__.lower(), fields["kind"], choices), ("kind",))
        parameters = {key: value for key, value in fields.items() if key != "kind"}
        return choices[fields["kind"]].model_validate(parameters, context={"folder": folder})

    @model_serializer(mode="wrap")
    def _with_kind(self, serialize: Any) -> Any:
        return {"kind": self.kind, **serialize(self)}

    def identity(self) -> dict[str, Any]:
        """What seeds depend on. Defaults are left out, so that a new field changes no stream."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def with_parts(self) -> Iterator["Kind"]:
        """This object and every kind nested in it."""
        yield self
        for name in type(self).model_fields:
            if isinstance(part := getattr(self, name), Kind):
                yield from part.with_parts()

    @property
    def runs_user_code(self) -> bool:
        """Whether this may raise in a trial, and hold Python's lock while it works."""
        return not self.is_built_in()

    def fingerprints(self) -> dict[str, str]:
        """Digests of the data and code that results depend on beyond the spec, by description."""
        return {}


def kinds_of(role: str) -> dict[str, type[Kind]]:
    """The registered kinds of `model`, `rule`, `estimator` or another role, by name."""
    _import_built_ins()
    return dict(sorted(_REGISTRY[role].items()))


def roles() -> list[str]:
    _import_built_ins()
    return [role for role, kinds in _REGISTRY.items() if kinds]


@cache
def _import_built_ins() -> None:
    for folder in ("models", "rules", "estimators"):
        package = importlib.import_module(f"simlab.science.{folder}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
