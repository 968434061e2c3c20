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
from simlab.variables import LISTS, METRICS

Trials = Annotated[int, Field(ge=1, le=limits.TRIALS)]

_SWEPT = ("sweep", "model", "sample", "prior", *LISTS.values())


class Precision(SpecBlock):
    """Stops each cell once its worst rule and estimator reach a standard error."""

    metric: str
    """The metric of the summary to watch, such as `rms`."""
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
    """One of the summary's metrics, or several; or `power`, if the study has tests."""
    measure: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The label of the measure whose metric it is; the error rate by default."""
    x: str | None = None
    """The horizontal axis."""
    hue: str | None = None
    """The axis that has a line for each value."""
    at: dict[str, Any] = Field(default_factory=dict)
    """A label to select on some of the axes, `rule` and `estimator`."""


class Experiment(SpecBlock):
    """A study's spec as an object, which can be passed wherever a spec can.

    A model, rule, estimator, measure, interval or test may be given as the name of its kind, as a
    mapping, or as an object from `simlab.kinds`. In any of them, `"$axis"` stands for the value
    of that axis of the `sweep`.

    Examples
    --------
    >>> import simlab
    >>> from simlab.kinds import Sampling, Zipf
    >>> study = simlab.Experiment(
    ...     sweep={"n": [10, 20]},
    ...     model=Zipf(bins=4, bayes_error=0.2),
    ...     sample=Sampling(n="$n"),
    ...     rules=["histogram"],
    ...     estimators=["resub", "loo"],
    ... )
    >>> simlab.exact(study).rms.dims
    ('n', 'rule', 'estimator')
    """

    __sweepable__ = False

    name: Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)] = "study"
    """The study's name, which also names its default store. A file's spec takes the file's name."""
    description: Annotated[str, Field(coerce_numbers_to_str=True)] = ""
    """What the study is for."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The seed from which all random numbers follow."""
    trials: Trials = 10_000
    """The number of trials for each combination of the axes' values. With `precision`, it is the
    most that are run.
    """
    sweep: dict[Any, Any] = Field(default_factory=dict)
    """The axes by name, each with a list of its values. Each becomes a dimension of the result."""
    model: Any
    """The population that samples are drawn from."""
    sample: Any
    """How each training sample is drawn: a `Sampling`, or a mapping such as {n: 20}."""
    prior: Any = None
    """The prior that Bayesian rules and estimators assume. By default, it is the model if that is a
    prior, and otherwise non-informative.
    """
    rules: Annotated[tuple[Any, ...], Field(min_length=1)]
    """The classification rules."""
    estimators: Annotated[Literal["all"] | tuple[Any, ...], expecting("a list, or `all`")] = ()
    """The error estimators. `all` stands for the standard ones that apply to the study."""
    measures: tuple[Any, ...] = ()
    """The measures to compute and estimate besides the error rate, such as `auc`."""
    intervals: tuple[Any, ...] = ()
    """Intervals for the true error, or for another measure."""
    tests: tuple[Any, ...] = ()
    """Tests of whether each rule beats chance, or differs from another rule."""
    samples_per_distribution: Trials = 1
    """The number of consecutive trials that share one population, if the model is a prior."""
    record: tuple[Any, ...] = ()
    """Further variables to store: simlab's by name, or outputs of your own."""
    precision: Precision | None = None
    """Stop adding trials once a metric has this standard error, as {metric: rms, se: 0.001}."""
    figure: Figure | None = None
    """The figure that the `run` command draws in place of its overview, as {metric: rms, x: n}."""
    plugins: tuple[Path, ...] = ()
    """Python files that define the user's own kinds."""

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @field_validator(
        "sweep",
        "estimators",
        "measures",
        "intervals",
        "tests",
        "record",
        "plugins",
        "description",
        mode="before",
    )
    @classmethod
    def _left_empty(cls, given: Any, info: Any) -> Any:
        default = cls.model_fields[info.field_name].get_default(call_default_factory=True)
        return default if given is None else given

    @field_validator(*LISTS.values(), "record", "plugins", mode="before")
    @classmethod
    def _one_for_a_list(cls, given: Any) -> Any:
        if isinstance(given, str) and re.fullmatch(r"\w+(, ?\w+)+", given):
            raise InputError(f"a list needs brackets: [{given}]")
        return [given] if isinstance(given, str | Mapping | SpecBlock) and given != "all" else given

    def with_templates(self) -> Self:
        """The same study, where each object that refers to an axis is a mapping, as in YAML."""
        given = {key: getattr(self, key) for key in _SWEPT if key in self.model_fields_set}
        return self.model_copy(update=as_templates(given, self.sweep)) if self.sweep else self
