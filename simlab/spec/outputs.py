"""Which variables a study stores."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from simlab.errors import InputError
from simlab.science.cell import Cell
from simlab.science.core.kinds import built_in_kinds, kinds_of
from simlab.science.measures.losses import Cost
from simlab.science.outputs.base import Output
from simlab.science.outputs.values import ConditionalRmsMeasure, EachClassError, TrueError
from simlab.spec.document import under
from simlab.spec.experiment import Experiment
from simlab.spec.sweep import Sweep
from simlab.variables import METRICS, Variable, table_columns

_IN_EVERY_RESULT = ("rule", "estimator", "trial", "done", "distribution")
_DERIVED = ("deviation", "estimator_rms", "measure", "probability")


@cache
def built_in_outputs() -> dict[str, Output]:
    """By the name of their variable, `true_error` first. A store describes any other variable."""
    kinds = [TrueError, *built_in_kinds("output").values()]
    outputs = [*map(Output.parse, kinds), EachClassError(number=0), EachClassError(number=1)]
    return {each.spelling: each for each in outputs}


def _reserved_names() -> set[str]:
    """An output with a dimension of its own takes its name only in a study that stores it."""
    shared = {"rule", "estimator", "measure", "interval"}
    return {name for name, each in built_in_variables().items() if shared.issuperset(each.dims)}


def built_in_variables() -> dict[str, Variable]:
    return {name: output.variable() for name, output in built_in_outputs().items()}


def is_optional(variable: str) -> bool:
    """Whether this is a built-in variable that a study may have to ask for under `record`."""
    output = built_in_outputs().get(variable)
    return output is not None and output.is_optional


def parse_output(given: Any) -> Output:
    one_class = EachClassError.named(given)
    return one_class if one_class and given not in kinds_of("output") else Output.parse(given)


def stored_variables(
    experiment: Experiment, sweep: Sweep, cells: Sequence[Cell]
) -> dict[str, Output]:
    """Those that the study implies, and those that it asks for under `record`."""
    built_in = built_in_outputs()
    variables = {name: each for name, each in built_in.items() if all(map(each.is_implied, cells))}
    for index, given in enumerate(experiment.record):
        with under("record", index):
            output = parse_output(given)
            for cell in cells:
                output.check(cell)
            for name, part in output.variables(cells).items():
                if not output.is_built_in():
                    _check_name(name, taken={*variables, *_reserved_names(), *sweep.axes})
                variables[name] = part
            _check_entries(variables)
    if "conditional_rms" in variables and any(isinstance(each, Cost) for each in cells[0].measures):
        variables[ConditionalRmsMeasure.kind] = ConditionalRmsMeasure()
    dims = {dim for output in variables.values() for dim in output.variable().dims}
    _refuse_axes(sweep, {*variables, *dims})
    return variables


def check_axis_names(experiment: Experiment, sweep: Sweep) -> None:
    columns = table_columns(bool(experiment.intervals), bool(experiment.tests))
    _refuse_axes(sweep, {*_reserved_names(), *_IN_EVERY_RESULT, *columns})


def _refuse_axes(sweep: Sweep, taken: set[str]) -> None:
    for name in sweep.axes.keys() & taken:
        raise InputError(f"the result has a {name!r} of its own; rename the axis", ("sweep", name))


def _check_entries(variables: dict[str, Output]) -> None:
    lengths: dict[str, int] = {}
    for dim, length in filter(None, (each.stored_entries for each in variables.values())):
        if dim in variables or lengths.setdefault(dim, length) != length:
            raise InputError(f"the result has another {dim!r} already")


def _check_name(name: str, taken: set[str]) -> None:
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII):
        problem = "a variable's name is a letter, then up to 99 letters, digits or underscores"
        raise InputError(f"it records {name!r}, but {problem}")
    # Each variable is a folder, and some file systems ignore case.
    if name.lower() in {each.lower() for each in (*taken, *_IN_EVERY_RESULT, *_DERIVED)}:
        raise InputError(f"the result has a {name!r} already; give this output a `name`")
    if (mean := f"{name}_mean") in {*taken, *METRICS}:
        raise InputError(f"the summary has a {mean!r} already; give this output a `name`")
