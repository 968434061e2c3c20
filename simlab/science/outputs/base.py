"""What an output must provide, and how outputs become the columns of a trial."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats
from simlab.variables import Variable


class Entries(NamedTuple):
    """The dimension along which a vector is stored, and its length."""

    dim: str
    length: int


class Output(Kind):
    """A variable of the result. Its docstring is its meaning."""

    role: ClassVar[str] = "output"
    dims: ClassVar[tuple[str, ...]] = ("rule",)
    """Between the sweep axes and `trial`."""
    is_optional: ClassVar[bool] = True
    """Whether a study can have all that it takes, and still not store it."""

    @abstractmethod
    def compute(self, batch: Batch, *position: Any, **_: Any) -> Floats | Mapping[str, Floats]:
        """(trials,) at one position on `dims`; or, if it has several `variables`, that of each.

        A vector has its entries on a second axis.
        """

    def variables(self, cells: Sequence[Cell]) -> "dict[str, Output]":
        """The names under which it is stored, each with the output that gives it."""
        return {self.kind: self}

    @property
    def stored_entries(self) -> Entries | None:
        """If it is a vector."""
        return None

    @classmethod
    def is_implied(cls, cell: Cell) -> bool:
        """Whether it is stored though `record` does not list it."""
        return not cls.is_optional and all(map(cell.along, cls.dims))

    def applies(self, rule: Rule) -> bool:
        """Whether it has a meaning for the rule. If not, it reads as NaN."""
        return True

    def serves(self, measure: Measure) -> bool:
        """The same for a measure."""
        return True

    def check(self, cell: Cell) -> None:
        """Raise `InputError` if the cell cannot give it."""
        for dim in self.dims:
            if not cell.along(dim):
                raise InputError(f"needs the spec to list its `{dim}s`")

    @property
    def spelling(self) -> str:
        """How `record` lists a built-in one."""
        return self.kind

    def variable(self) -> Variable:
        headline = " ".join((type(self).__doc__ or self.kind).strip().split("\n\n")[0].split())
        meaning = headline.removeprefix("The ").removesuffix(".")
        if entries := self.stored_entries:
            return Variable((*self.dims, entries.dim), meaning, entries.length)
        return Variable(self.dims, meaning)


class Column(NamedTuple):
    """One number of a trial: a variable, at one position on its dimensions."""

    variable: str
    position: tuple[int, ...]
    output: Output

    def value(self, batch: Batch) -> Floats:
        count = len(self.output.dims)
        found = self.output.compute(batch, *self.position[:count])
        values = found[self.variable] if isinstance(found, Mapping) else found
        return values[:, self.position[-1]] if len(self.position) > count else values

    def at(self, dim: str) -> int | None:
        dims = self.output.dims
        return self.position[dims.index(dim)] if dim in dims else None

    def measure(self, cell: Cell) -> Measure:
        for dim, methods in (("interval", cell.intervals), ("test", cell.tests)):
            if (place := self.at(dim)) is not None:
                return methods[place].target
        return cell.measure_at(self.at("measure"))

    def need(self, cell: Cell) -> tuple[int, Need] | None:
        """The rule and the response of it that the column's measure reads, if it has a measure."""
        rule, measure = self.at("rule"), self.measure(cell)
        return None if rule is None or measure is ERROR_RATE else (rule, measure.needs)

    def has_meaning(self, cell: Cell) -> bool:
        rule, estimator = self.at("rule"), self.at("estimator")
        if rule is None:
            return True
        if (test := self.at("test")) is not None:
            return cell.objection(rule, test) is None
        method, measure = cell.rules[rule], self.measure(cell)
        is_served = estimator is None or cell.estimators[estimator].applies(method, measure)
        has_meaning = self.output.applies(method) and self.output.serves(measure)
        return is_served and has_meaning and self.need(cell) not in cell.lacking


def columns_of(variables: Mapping[str, Output], cell: Cell) -> list[Column]:
    return [
        Column(name, position, output)
        for name, output in variables.items()
        for entries in [output.stored_entries[1:] if output.stored_entries else ()]
        for position in np.ndindex(*(len(cell.along(dim)) for dim in output.dims), *entries)
    ]
