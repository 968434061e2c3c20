"""A spec that has passed every check, expanded and ready to run."""

from collections.abc import Sequence
from dataclasses import dataclass

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.cell import Cell, Column
from simlab.science.core.kinds import Kind
from simlab.science.estimators.holdout import Holdout
from simlab.spec.cells import expand
from simlab.spec.experiment import Experiment
from simlab.spec.loading import Spec, load
from simlab.spec.plugins import load_plugins
from simlab.spec.sweep import Label, Sweep
from simlab.variables import METRICS, RESULTS


@dataclass(frozen=True)
class Study:
    experiment: Experiment
    sweep: Sweep
    cells: tuple[Cell, ...]
    """One for each point of the sweep, the last axis varying fastest."""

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
    def variables(self) -> tuple[str, ...]:
        """The results that are stored."""
        wanted = {"true_error", *self.experiment.record}
        if self.estimators:
            wanted.add("estimated_error")
        if all(cell.model.optimal_error_is_exact for cell in self.cells):
            wanted.add("optimal_error")
        return tuple(name for name in RESULTS if name in wanted)

    @cached_property
    def columns(self) -> list[Column]:
        return self.cells[0].columns(self.variables)

    @cached_property
    def runs_user_code(self) -> bool:
        return any(kind.runs_user_code for kind in self.kinds)

    @cached_property
    def kinds(self) -> list[Kind]:
        """Each distinct model, prior, rule and estimator object."""
        return list({id(kind): kind for cell in self.cells for kind in cell.parts()}.values())


def prepare(spec: Spec, *, settings: Sequence[str] = (), trials: int | None = None) -> Study:
    """Load, expand and check a spec. Any fault is an `InputError` that names its place."""
    experiment = load(spec, settings=settings, trials=trials)
    with experiment._origin.explaining():
        load_plugins(experiment.plugins, experiment._origin.folder)
        sweep = Sweep(experiment.sweep)
        study = Study(experiment, sweep, expand(experiment, sweep))
        _check_labels(study, "rules")
        _check_labels(study, "estimators")
        _check_record(study)
        _check_precision(study)
    return study


def _check_labels(study: Study, key: str) -> None:
    labels = getattr(study, key)
    for index, label in enumerate(labels):
        if label in labels[:index]:
            raise InputError(f"{label!r} is listed twice; give one of them a `name`", (key, index))
        if any(getattr(cell, key)[index].label != label for cell in study.cells):
            raise InputError("its label changes along the sweep; give it one `name`", (key, index))


def _check_record(study: Study) -> None:
    for index, variable in enumerate(study.experiment.record):
        for cell in study.cells:
            if variable == "optimal_error" and not cell.model.has_optimal_error:
                raise InputError(f"`{cell.model.kind}` has no known Bayes error", ("record", index))
            holdouts = sum(isinstance(each, Holdout) for each in cell.estimators)
            if variable == "holdout_true_error" and holdouts != 1:
                raise InputError("needs exactly one `holdout` estimator", ("record", index))


def _check_precision(study: Study) -> None:
    if precision := study.experiment.precision:
        place = ("precision", "metric")
        if "estimator" in METRICS[precision.metric].dims and not study.estimators:
            raise InputError(f"`{precision.metric}` needs an estimator", place)
        if precision.metric == "optimal_error_mean" and "optimal_error" not in study.variables:
            raise InputError("needs `record: [optimal_error]`", place)
