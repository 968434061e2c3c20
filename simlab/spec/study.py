"""A spec that has passed every check, expanded and ready to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from simlab.caching import cached_property
from simlab.errors import InputError, unknown
from simlab.science.cell import Cell
from simlab.science.core.kinds import Kind
from simlab.science.outputs.base import Column, Output, columns_of
from simlab.spec.cells import expand
from simlab.spec.experiment import Experiment
from simlab.spec.loading import Spec, load
from simlab.spec.outputs import stored_variables
from simlab.spec.pairings import warn_of_meaningless
from simlab.spec.plugins import load_plugins
from simlab.spec.sweep import Label, Sweep
from simlab.variables import METRICS


@dataclass(frozen=True)
class Study:
    experiment: Experiment
    sweep: Sweep
    cells: tuple[Cell, ...]
    """One for each point of the sweep, the last axis varying fastest."""
    variables: dict[str, Output]
    """The results that are stored, each with the output that computes it."""

    @cached_property
    def axes(self) -> dict[str, tuple[Label, ...]]:
        """The coordinate of each sweep axis."""
        return {name: axis.labels for name, axis in self.sweep.axes.items()}

    @cached_property
    def rules(self) -> tuple[str, ...]:
        return tuple(rule.label for rule in self.cells[0].rules)

    @cached_property
    def estimators(self) -> tuple[str, ...]:
        return tuple(estimator.label for estimator in self.cells[0].estimators)

    @cached_property
    def measures(self) -> tuple[str, ...]:
        return tuple(measure.label for measure in self.cells[0].measures)

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.variables, self.cells[0])

    @cached_property
    def runs_user_code(self) -> bool:
        return any(kind.runs_user_code for kind in self.kinds)

    @cached_property
    def kinds(self) -> list[Kind]:
        """Each distinct model, prior, rule, estimator, measure and output object."""
        parts = chain(*(cell.parts() for cell in self.cells), self.variables.values())
        return list({id(kind): kind for kind in parts}.values())


def prepare(spec: Spec, *, settings: Sequence[str] = (), trials: int | None = None) -> Study:
    """Load, expand and check a spec. Any fault is an `InputError` that names its place."""
    experiment = load(spec, settings=settings, trials=trials)
    with experiment._origin.explaining():
        load_plugins(experiment.plugins, experiment._origin.folder)
        sweep = Sweep(experiment.sweep)
        cells = expand(experiment, sweep)
        for key in ("rules", "estimators", "measures"):
            _check_labels(cells, key)
        study = Study(experiment, sweep, cells, stored_variables(experiment, sweep, cells))
        _check_precision(study)
    warn_of_meaningless(cells)
    return study


def _check_labels(cells: Sequence[Cell], key: str) -> None:
    labels = [each.label for each in getattr(cells[0], key)]
    for index, label in enumerate(labels):
        if label in labels[:index]:
            raise InputError(f"{label!r} is listed twice; give one of them a `name`", (key, index))
        if any(getattr(cell, key)[index].label != label for cell in cells):
            raise InputError("its label changes along the sweep; give it one `name`", (key, index))


def _check_precision(study: Study) -> None:
    if precision := study.experiment.precision:
        place = ("precision", "metric")
        if "estimator" in METRICS[precision.metric].dims and not study.estimators:
            raise InputError(f"`{precision.metric}` needs an estimator", place)
        if precision.metric == "optimal_error_mean" and "optimal_error" not in study.variables:
            raise InputError("needs `record: [optimal_error]`", place)
        if precision.measure is not None and precision.measure not in study.measures:
            problem = unknown("measure", precision.measure, study.measures)
            raise InputError(problem, ("precision", "measure"))
        if precision.measure is not None and precision.metric == "optimal_error_mean":
            raise InputError("is known for the error rate alone, not for a `measure`", place)
