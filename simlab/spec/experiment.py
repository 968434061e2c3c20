"""The spec as the user wrote it, with `$axis` references still in place."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator

from simlab import limits
from simlab.errors import InputError, unknown
from simlab.science.core.fields import Positive, expecting
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.templates import as_templates
from simlab.spec.document import Origin
from simlab.variables import METRICS

Trials = Annotated[int, Field(ge=1, le=limits.TRIALS)]

_SWEPT = ("sweep", "model", "sample", "prior", "rules", "estimators", "measures", "intervals")


class Precision(SpecBlock):
    """Stops each cell once its worst rule and estimator reach a standard error."""

    metric: str
    """The summary metric to watch."""
    se: Positive
    """The Monte Carlo standard error to reach."""
    measure: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The label of the measure whose metric it is; the error rate by default."""

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str) -> str:
        if metric not in METRICS:
            raise InputError(unknown("metric", metric, METRICS))
        return metric


class Figure(SpecBlock):
    """What the `run` command draws. The keys are the options of `plot`."""

    metric: Annotated[str | tuple[str, ...], expecting("a metric, or a list of them")] = "true_mean"
    """One of the summary's metrics, or several."""
    measure: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The label of the measure whose metric it is; the error rate by default."""
    x: str | None = None
    """The horizontal axis."""
    hue: str | None = None
    """The axis that has a line for each value."""
    at: dict[str, Any] = Field(default_factory=dict)
    """A label to select on some of the axes, `rule` and `estimator`."""


class Experiment(SpecBlock):
    """A study. Each block is a kind's name, a mapping, or an object from `simlab.kinds`.

    A block that refers to a sweep axis as `"$axis"` must be a mapping.
    """

    __sweepable__ = False

    name: Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)] = "study"
    """Names the default store; the file's name by default."""
    description: Annotated[str, Field(coerce_numbers_to_str=True)] = ""
    """What the study is for."""
    seed: Annotated[int, Field(ge=0)] = 0
    """All randomness follows from it."""
    trials: Trials = 10_000
    """Trials in each cell; with `precision`, the most."""
    sweep: dict[Any, Any] = Field(default_factory=dict)
    """Axes by name. Each becomes a dimension of the result."""
    model: Any
    """Where distributions and samples come from."""
    sample: Any
    """How each training sample is drawn."""
    prior: Any = None
    """What the analyst believes."""
    rules: Annotated[tuple[Any, ...], Field(min_length=1)]
    """The classification rules."""
    estimators: Annotated[Literal["all"] | tuple[Any, ...], expecting("a list, or `all`")] = ()
    """The error estimators, or `all` that apply."""
    measures: tuple[Any, ...] = ()
    """What to compute and estimate besides the error rate."""
    intervals: tuple[Any, ...] = ()
    """Intervals for the true error, or for another measure."""
    samples_per_distribution: Trials = 1
    """Consecutive trials that share one draw from the prior."""
    record: tuple[Any, ...] = ()
    """Optional variables to store: simlab's by name, or outputs of your own."""
    precision: Precision | None = None
    """Stops each cell at a standard error."""
    figure: Figure | None = None
    """What the `run` command draws, in place of its overview."""
    plugins: tuple[Path, ...] = ()
    """Python files that define the user's own kinds."""

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @field_validator(
        "sweep",
        "estimators",
        "measures",
        "intervals",
        "record",
        "plugins",
        "description",
        mode="before",
    )
    @classmethod
    def _left_empty(cls, given: Any, info: Any) -> Any:
        default = cls.model_fields[info.field_name].get_default(call_default_factory=True)
        return default if given is None else given

    @field_validator(
        "rules", "estimators", "measures", "intervals", "record", "plugins", mode="before"
    )
    @classmethod
    def _one_for_a_list(cls, given: Any) -> Any:
        if isinstance(given, str) and re.fullmatch(r"\w+(, ?\w+)+", given):
            raise InputError(f"a list needs brackets: [{given}]")
        return [given] if isinstance(given, str | Mapping | SpecBlock) and given != "all" else given

    def with_templates(self) -> Self:
        """The same study, where each object that refers to an axis is a mapping, as in YAML."""
        given = {key: getattr(self, key) for key in _SWEPT if key in self.model_fields_set}
        return self.model_copy(update=as_templates(given, self.sweep)) if self.sweep else self
