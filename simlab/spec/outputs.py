"""Which variables a study stores."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

from simlab.errors import InputError
from simlab.science.cell import Cell
from simlab.science.core.kinds import built_in_kinds, kinds_of
from simlab.science.measures.cost import Cost
from simlab.science.outputs.base import Output
from simlab.science.outputs.errors import EachClassError, TrueError
from simlab.science.outputs.measures import ConditionalRmsMeasure
from simlab.spec.document import under
from simlab.spec.experiment import Experiment
from simlab.spec.sweep import Sweep
from simlab.variables import RESERVED_NAMES, Variable

_DERIVED = ("deviation", "estimator_rms", "measure")


@cache
def built_in_outputs() -> dict[str, type[Output]]:
    """By the name of their variable, `true_error` first."""
    kinds = built_in_kinds("output")
    return cast(dict[str, type[Output]], {"true_error": TrueError} | kinds)


def built_in_variables() -> dict[str, Variable]:
    return {name: kind.variable() for name, kind in built_in_outputs().items()}


def is_optional(variable: str) -> bool:
    """Whether this is a built-in variable that a study may have to ask for under `record`."""
    kind = built_in_outputs().get(variable)
    return kind is not None and kind.is_optional


def parse_output(given: Any) -> Output:
    """`class2_error` and the like stand for `class_errors`, which has them."""
    is_alias = _names_a_later_class(given) and given not in kinds_of("output")
    return EachClassError() if is_alias else Output.parse(given)


def _names_a_later_class(given: Any) -> bool:
    return isinstance(given, str) and re.fullmatch(r"class([2-9]|\d\d)_error", given) is not None


def stored_variables(
    experiment: Experiment, sweep: Sweep, cells: Sequence[Cell]
) -> dict[str, Output]:
    """Those that the study implies, and those that it asks for under `record`."""
    built_in = built_in_outputs()
    variables = {
        name: kind() for name, kind in built_in.items() if all(map(kind.is_implied, cells))
    }
    for index, given in enumerate(experiment.record):
        with under("record", index):
            output = parse_output(given)
            for cell in cells:
                output.check(cell)
            names = output.variables(min(cells[::-1], key=lambda cell: cell.setting.classes))
            if output.is_built_in() and _names_a_later_class(given) and given not in names:
                raise InputError(f"there are only {len(names)} classes, numbered from 0")
            for name in names:
                if not output.is_built_in():
                    _check_name(name, taken={*variables, *built_in, *sweep.axes})
                variables[name] = output
    if "conditional_rms" in variables and any(isinstance(each, Cost) for each in cells[0].measures):
        variables[ConditionalRmsMeasure.kind] = ConditionalRmsMeasure()
    dims = {dim for output in variables.values() for dim in output.dims}
    for name in sweep.axes.keys() & {*variables, *dims}:
        raise InputError(f"the result has a {name!r} of its own; rename the axis", ("sweep", name))
    return variables


def _check_name(name: str, taken: set[str]) -> None:
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII):
        problem = "a variable's name is a letter, then up to 99 letters, digits or underscores"
        raise InputError(f"it records {name!r}, but {problem}")
    # Each variable is a folder, and some file systems ignore case.
    if name.lower() in {each.lower() for each in (*taken, *RESERVED_NAMES, *_DERIVED)}:
        raise InputError(f"the result has a {name!r} already; give this output a `name`")
