"""Sweep axes, and the `$axis` references to them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError, Place, unknown
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.templates import reference, references
from simlab.spec.document import under

Label = int | float | str
Point = Mapping[str, int]
"""A position on each axis."""


class Range(SpecBlock):
    """Evenly spaced values, both ends included."""

    start: Annotated[float, Field(alias="from")]
    to: float
    step: Annotated[float, Field(gt=0)] = 1

    def values(self) -> list[int] | list[float]:
        # In decimal, 0.1 + 2 · 0.1 is the 0.3 that a user will select.
        start, stop, step = (Decimal(repr(x)) for x in (self.start, self.to, self.step))
        if stop < start:
            raise InputError(f"is below `from`, {self.start:g}", ("to",))
        if (stop - start) / step >= limits.CELLS:
            raise InputError(f"has more values than the limit of {limits.CELLS:,} cells")
        values = [start + index * step for index in range(int((stop - start) // step) + 1)]
        return [int(x) for x in values] if start % 1 == step % 1 == 0 else [*map(float, values)]


@dataclass(frozen=True)
class Axis:
    labels: tuple[Label, ...]
    """The coordinate."""
    values: tuple[Any, ...]
    keys: tuple[str | int, ...]
    """Where each value stands in the spec."""
    is_labelled: bool

    @classmethod
    def parse(cls, given: Any) -> "Axis":
        if isinstance(given, Mapping) and {"from", "to"} & given.keys():
            given = Range.model_validate(given).values()
        elif isinstance(given, np.ndarray):
            given = given.tolist()
        elif not isinstance(given, Mapping | list | tuple | range):
            given = [] if given is None else [given]
        if not 0 < len(given) <= limits.CELLS:
            raise InputError(f"needs from 1 to {limits.CELLS:,} values")
        is_labelled = isinstance(given, Mapping)
        keys: list[Any] = [*map(str, given)] if is_labelled else [*range(len(given))]
        values = [_plain(value) for value in (given.values() if is_labelled else given)]
        labels = _labels([*map(_plain, given)], keys)
        entries = list(zip(labels, values, keys, strict=True))
        if not isinstance(labels[0], str):
            entries.sort(key=lambda entry: entry[0])
        in_order = list(zip(*entries, strict=True))
        return cls(in_order[0], in_order[1], in_order[2], is_labelled)

    def as_spec(self) -> Any:
        return dict(zip(self.labels, self.values, strict=True)) if self.is_labelled else self.values


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _labels(given: list[Any], keys: list[str | int]) -> list[Any]:
    for key, label in zip(keys, given, strict=True):
        if not isinstance(label, int | float | str) or str(label).startswith("$"):
            raise InputError(
                "a coordinate must be a number or a word; "
                "give other values labels, as in {flat: …, sharp: …}",
                (key,),
            )
        if not isinstance(label, str) and not abs(label) < 2**63:
            raise InputError(f"{label} is out of range", (key,))
    kinds = {type(label) for label in given}
    if kinds == {int, float}:
        given = [float(label) for label in given]
    elif len(kinds) > 1:
        given = [str(label) for label in given]
    seen = set()
    for key, label in zip(keys, given, strict=True):
        if label in seen:
            raise InputError(f"{label!r} is listed twice", (key,))
        seen.add(label)
    return given


class Sweep:
    def __init__(self, given: Mapping[Any, Any]) -> None:
        if len(given) > limits.AXES:
            raise InputError(f"has more than the limit of {limits.AXES} axes", ("sweep",))
        self.axes: dict[str, Axis] = {}
        for name, values in given.items():
            with under("sweep", str(name)):
                if not isinstance(name, str) or not name.isidentifier() or name.startswith("_"):
                    raise InputError(
                        "an axis name is a letter, then letters, digits or underscores"
                    )
                self.axes[name] = Axis.parse(values)
        self.shape = tuple(len(axis.labels) for axis in self.axes.values())
        if (cells := math.prod(self.shape)) > limits.CELLS:
            raise InputError(f"{cells:,} cells are past the limit of {limits.CELLS:,}", ("sweep",))
        self._reach: dict[str, set[str]] = {}

    def points(self) -> Iterator[Point]:
        """Every cell's position, the last axis varying fastest."""
        return (dict(zip(self.axes, index, strict=True)) for index in np.ndindex(*self.shape))

    def axes_in(self, template: Any, place: Place, via: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The axes that a block depends on, directly or through another axis's values."""
        used: set[str] = set()
        for name, where in references(template, place):
            if name not in self.axes:
                raise InputError(unknown("sweep axis", name, self.axes), where)
            if name in via:
                raise InputError(f"the axis {name!r} refers to itself", where)
            if name not in self._reach:
                values = dict(zip(self.axes[name].keys, self.axes[name].values, strict=True))
                self._reach[name] = {name, *self.axes_in(values, ("sweep", name), (*via, name))}
            used |= self._reach[name]
        return tuple(name for name in self.axes if name in used)

    def fill(self, template: Any, point: Point) -> Any:
        """A block with each reference replaced by its value at a point."""
        if name := reference(template):
            return self.fill(self.axes[name].values[point[name]], point)
        if isinstance(template, Mapping):
            return {key: self.fill(value, point) for key, value in template.items()}
        if isinstance(template, list | tuple):
            return [self.fill(value, point) for value in template]
        return template

    def trace(self, template: Any, place: Place, point: Point) -> Place:
        """Where a filled block's fault was written: inside an axis's value, if it came from one."""
        for depth, key in enumerate(place):
            try:
                template = template[key]
            except (LookupError, TypeError):
                break
            if (name := reference(template)) and self.axes[name].is_labelled:
                axis, position = self.axes[name], point[name]
                label = axis.keys[position]
                inside = {"sweep": {name: {label: axis.values[position]}}}
                return self.trace(inside, ("sweep", name, label, *place[depth + 1 :]), point)
        return place

    def describe(self, point: Point) -> str:
        return ", ".join(f"{name} = {self.axes[name].labels[i]}" for name, i in point.items())
