"""An interval's measure is one of the study's, since its coverage needs the true values."""

from collections.abc import Mapping, Sequence
from typing import Any

from simlab.errors import InputError
from simlab.science.core.kinds import kinds_of
from simlab.science.intervals.base import Interval
from simlab.science.measures.base import Measure
from simlab.spec.experiment import Experiment


def with_interval_measures(experiment: Experiment) -> Experiment:
    """List the measures that only an interval names. A faulty name is left to be reported there."""
    measures = list(experiment.measures)
    for given in (_field(block, "measure") for block in experiment.intervals):
        is_known = isinstance(given, Measure) or str(_field(given, "kind")) in kinds_of("measure")
        if is_known and _label(given) not in map(_label, measures):
            measures.append(given)
    return experiment.model_copy(update={"measures": tuple(measures)})


def parse_interval(block: Any, measures: Sequence[Measure]) -> Interval:
    by_label = {measure.label: measure for measure in measures}
    if isinstance(block, Mapping) and str(block.get("measure")) in by_label:
        block = {**block, "measure": by_label[str(block["measure"])]}
    interval = Interval.parse(block)
    if interval.measure and by_label.get(label := interval.measure.label) != interval.measure:
        fault = "differs from the one" if label in by_label else "must be listed"
        raise InputError(f"`{label}` {fault} under `measures`", ("measure",))
    return interval


def _field(block: Any, key: str) -> Any:
    if isinstance(block, str):
        block = {"kind": block}
    return block.get(key) if isinstance(block, Mapping) else getattr(block, key, None)


def _label(block: Any) -> str:
    return str(_field(block, "name") or _field(block, "kind"))
