"""Blocks that refer to a sweep's axes, such as `Cv(folds="$k")`. Each cell fills them in."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from simlab.errors import InputError, Place


class KindName(str):
    """A kind's name that knows its class, since two classes may have one name."""

    owner: Any

    @classmethod
    def of(cls, owner: Any) -> "KindName":
        name = cls(owner.kind)
        name.owner = owner
        return name


class Template(dict[str, Any]):
    """The mapping that a YAML spec would have for a block with `$axis` among its values."""

    _owner: Any

    @classmethod
    def of(cls, owner: Any, fields: Mapping[str, Any]) -> "Template":
        template = cls()
        template._owner = owner
        if hasattr(owner, "role"):
            template["kind"] = KindName.of(owner)
        template.update(fields)
        return template

    def misuse(self) -> InputError:
        """The error for any use but in a sweep."""
        return InputError(
            f"{self!r} refers to a sweep axis, which has no value here; give a value in its place. "
            "A sweep reaches a spec's model, sample, prior, rules, estimators, measures, "
            "intervals and tests"
        )

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(name if name.startswith("_") else f"no `{name}`: {self.misuse()}")

    def __repr__(self) -> str:
        given = (item for item in self.items() if not isinstance(item[1], KindName))
        return f"{self._owner.__name__}({', '.join(f'{key}={value!r}' for key, value in given)})"


def reference(value: Any) -> str | None:
    """The axis that a value stands for, if it is `$axis`."""
    return value[1:] if isinstance(value, str) and value.startswith("$") else None


def references(template: Any, place: Place = ()) -> Iterator[tuple[str, Place]]:
    """Each axis that plain data refers to, and the place where it does."""
    if (name := reference(template)) is not None:
        yield name, place
    elif isinstance(template, Mapping | list | tuple):
        for key, value in (
            template.items() if isinstance(template, Mapping) else enumerate(template)
        ):
            yield from references(value, (*place, key))


def deferred(block: type[BaseModel], fields: Mapping[str, Any], error: Exception) -> Template:
    """The template for fields that a block has refused, unless no axis can be to blame."""
    swept = {place[0] for _, place in references(fields)}
    if not swept:
        raise error
    # A fault of the whole block, or a field that is missing, may depend on the axes' values.
    faults = [
        InitErrorDetails(
            type=PydanticCustomError(each["type"], each["msg"]),
            loc=each["loc"],
            input=each["input"],
        )
        for each in (error.errors() if isinstance(error, ValidationError) else ())
        if each["loc"] and each["loc"][0] in fields.keys() - swept
    ]
    if faults:
        raise ValidationError.from_exception_data(block.__name__, faults) from None
    return Template.of(block, fields)


def as_templates(value: Any, axes: Collection[str]) -> Any:
    """A part of a spec, with a template for each object in it that refers to one of the axes.

    A field that takes any text has accepted `$axis`. It stays text unless there is such an axis.
    """
    if isinstance(value, PurePath):
        return str(value) if reference(str(value)) in axes else value
    if isinstance(value, Template):
        return Template.of(value._owner, as_templates(dict(value), axes))
    if isinstance(value, BaseModel):
        fields = {key: each for key, each in value if key in value.model_fields_set}
        fields = as_templates(fields, axes)
        is_swept = any(name in axes for name, _ in references(fields))
        return Template.of(type(value), fields) if is_swept else value
    if type(value) is dict:
        return {key: as_templates(each, axes) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(as_templates(each, axes) for each in value)
    return value
