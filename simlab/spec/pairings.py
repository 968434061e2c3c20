"""The pairings of rules, estimators, tests and measures that have no meaning, and read as NaN."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from simlab.science.cell import Cell
from simlab.science.measures.base import ERROR_RATE
from simlab.spec.sweep import Label


class Pairing(NamedTuple):
    """Labels. One that is None stands for all."""

    rule: str | None
    estimator: str | None
    measure: str
    test: str | None = None


def meaningless(cells: Sequence[Cell]) -> dict[Pairing, list[int]]:
    """Each such pairing, with the numbers of the cells in which it is one."""
    found = defaultdict(list)
    for number, cell in enumerate(cells):
        for pairing in _pairings(cell):
            found[pairing].append(number)
    return found


def _pairings(cell: Cell) -> Iterator[Pairing]:
    for (place, rule), (number, test) in product(enumerate(cell.rules), enumerate(cell.tests)):
        if cell.objection(place, number):
            yield Pairing(rule.label, None, test.target.label, test.label)
    for measure in (ERROR_RATE, *cell.measures):
        for place, rule in enumerate(cell.rules):
            if (place, measure.needs) in cell.lacking:
                yield Pairing(rule.label, None, measure.label)
        for estimator in cell.estimators:
            if measure is not ERROR_RATE and not estimator.serves(measure):
                yield Pairing(None, estimator.label, measure.label)
                continue
            for rule in cell.rules:
                if not estimator.applies(rule, measure):
                    yield Pairing(rule.label, estimator.label, measure.label)


def warn_of_meaningless(cells: Sequence[Cell]) -> None:
    needs, found = {each.label: each.needs for each in cells[0].measures}, meaningless(cells)
    for (rule, estimator, measure, test), where in found.items():
        some = f" in {len(where):,} of {len(cells):,} cells" if len(where) < len(cells) else ""
        if test is not None:
            cell = cells[where[0]]
            number = [each.label for each in cell.tests].index(test)
            if rule == cell.tests[number].against:
                continue
            reason = cell.objection([each.label for each in cell.rules].index(str(rule)), number)
            fault = f"`{test}` has no meaning for `{rule}`{some}: {reason}"
        elif estimator is None:
            fault = f"`{measure}` has no meaning for `{rule}`{some}: it gives no {needs[measure]}"
        elif rule is None:
            fault = f"`{measure}` has no meaning for `{estimator}`{some}: it cannot estimate that"
        elif measure == ERROR_RATE.label:
            fault = f"`{estimator}` has no meaning for `{rule}`{some}"
        elif Pairing(rule, estimator, ERROR_RATE.label) not in found:
            fault = f"`{estimator}` has no meaning for the `{measure}` of `{rule}`{some}"
        else:
            continue
        warnings.warn(f"{fault}, so the values are NaN", stacklevel=3)


def as_selections(
    cells: Sequence[Cell], axes: Mapping[str, tuple[Label, ...]]
) -> Iterator[dict[str, Label]]:
    """The same as labels that select from a result. An axis appears only where it matters."""
    for pairing, where in meaningless(cells).items():
        grid = np.isin(np.arange(len(cells)), where).reshape([*map(len, axes.values())])
        varies = [np.diff(grid, axis=place).any() for place in range(grid.ndim)]
        names = [name for name, matters in zip(axes, varies, strict=True) if matters]
        for at in np.argwhere(grid[tuple(slice(None) if each else 0 for each in varies)]):
            point = {name: axes[name][index] for name, index in zip(names, at, strict=True)}
            yield point | {dim: label for dim, label in pairing._asdict().items() if label}
