"""The pairings of a measure with a rule or an estimator that have no meaning, and read as NaN."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simlab.science.cell import Cell
from simlab.spec.sweep import Label


class Pairing(NamedTuple):
    dim: str
    """`rule` or `estimator`."""
    label: str
    measure: str


def meaningless(cells: Sequence[Cell]) -> dict[Pairing, list[int]]:
    """Each such pairing, with the numbers of the cells in which it is one."""
    found = defaultdict(list)
    for number, cell in enumerate(cells):
        for measure in cell.measures:
            for place, rule in enumerate(cell.rules):
                if (place, measure.needs) in cell.lacking:
                    found[Pairing("rule", rule.label, measure.label)].append(number)
            for estimator in cell.estimators:
                if not estimator.serves(measure):
                    found[Pairing("estimator", estimator.label, measure.label)].append(number)
    return found


def warn_of_meaningless(cells: Sequence[Cell]) -> None:
    needs = {measure.label: measure.needs for measure in cells[0].measures}
    for (dim, label, measure), where in meaningless(cells).items():
        cause = f"gives no {needs[measure]}" if dim == "rule" else "cannot estimate it"
        some = f" in {len(where):,} of {len(cells):,} cells" if len(where) < len(cells) else ""
        message = f"`{measure}` has no meaning for `{label}`{some}: that {dim} {cause}"
        warnings.warn(f"{message}, so its values are NaN", stacklevel=3)


def as_selections(
    cells: Sequence[Cell], axes: Mapping[str, tuple[Label, ...]]
) -> Iterator[dict[str, Label]]:
    """The same as labels that select from a result. An axis appears only where it matters."""
    for (dim, label, measure), where in meaningless(cells).items():
        grid = np.isin(np.arange(len(cells)), where).reshape([*map(len, axes.values())])
        varies = [np.diff(grid, axis=place).any() for place in range(grid.ndim)]
        names = [name for name, matters in zip(axes, varies, strict=True) if matters]
        for at in np.argwhere(grid[tuple(slice(None) if each else 0 for each in varies)]):
            point = {name: axes[name][index] for name, index in zip(names, at, strict=True)}
            yield point | {dim: label, "measure": measure}
