"""Any of the figures, from any result."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import xarray as xr

from simlab.analysis.coverage import coverage
from simlab.analysis.labels import positions, select
from simlab.analysis.laws import COLUMNS, Source, joint_laws, laws_of, measured_source
from simlab.analysis.measures import name_of
from simlab.analysis.quantities import measured, quantity
from simlab.analysis.summary import as_summary
from simlab.errors import InputError, unknown
from simlab.reports import distributions
from simlab.reports.coverage import coverage_chart
from simlab.reports.curves import metric_chart
from simlab.reports.style import Chart, check_format, save
from simlab.runner.replay import cell_at, study_of
from simlab.spec.loading import Spec
from simlab.store.reading import as_dataset, as_lazy

Kind = Literal[
    "metric",
    "scatter",
    "deviation",
    "joint",
    "conditional",
    "conditional_rms",
    "boundaries",
    "coverage",
]


def plot(
    source: Source,
    kind: Kind = "metric",
    *,
    metric: str | Sequence[str] = (),
    measure: str | None = None,
    x: str | None = None,
    hue: str | None = None,
    at: Mapping[str, Any] | None = None,
    level: float = 0.95,
    trial: int = 0,
    spec: Spec | None = None,
    out: str | PathLike[str] | None = None,
) -> Chart:
    """Draw a result, and return the matplotlib figure.

    Parameters
    ----------
    source
        A store or a selection of one; for `metric`, also a summary or what `exact` gives; for
        `scatter`, `deviation`, `joint` and `conditional`, also what `exact_joint` gives.
    metric, x, hue
        For `metric`: what to draw, against which axis, and with a line for each value of which.
    measure
        The label of one of the study's `measures`, to draw in place of the error rate.
    at
        A label to select on some of the axes, `rule` and `estimator`.
    level
        For `conditional`: the probability of the bound and of the interval.
    trial, spec
        For `boundaries`: the trial, and the spec if the study uses your own code.
    out
        A .png, .svg or .pdf file to save it in.
    """
    if kind not in get_args(Kind):
        raise InputError(unknown("kind of figure", kind, get_args(Kind)))
    if out is not None:
        check_format(out)
    at = dict(at or {})
    if isinstance(source, pd.DataFrame):
        chart = _law_chart(measured_source(_select_rows(source, at), measure), kind, level)
    elif kind == "metric":
        summary = as_summary(select(as_dataset(source), at), measure)
        metrics = [metric] if isinstance(metric, str) else metric
        if empty := [name for name in metrics if name in summary and summary[name].isnull().all()]:
            raise InputError(f"there is nothing to draw: `{empty[0]}` has no value")
        chart = metric_chart(summary, metrics, x, hue)
    elif kind == "coverage":
        dataset = select(as_lazy(source), at)
        chart = coverage_chart(coverage(dataset) if "trial" in dataset.dims else dataset)
    elif kind == "boundaries":
        chart = _boundary_chart(source, at, trial, spec)
    elif kind == "conditional_rms":
        dataset, rms = quantity(measured(source, measure), "estimator_rms")
        chart = distributions.density_chart(
            laws_of(select(dataset, at), rms), "RMS given the sample"
        )
    else:
        chart = _law_chart(measured(select(as_lazy(source), at), measure), kind, level)
    if out is not None:
        save(chart, out)
    return chart


def _law_chart(source: xr.Dataset | pd.DataFrame, kind: str, level: float) -> Chart:
    if kind == "deviation":
        laws = ((labels, law._replace(x=law.y - law.x)) for labels, law in joint_laws(source))
        return distributions.density_chart(laws, f"estimated − true {name_of(source)}", smooth=True)
    charts: dict[str, Any] = {
        "scatter": distributions.scatter_chart,
        "joint": distributions.joint_chart,
        "conditional": partial(distributions.conditional_chart, level=level),
    }
    if kind not in charts:
        raise InputError(f"a joint law can be drawn as deviation, {', '.join(charts)}; not {kind}")
    return charts[kind](joint_laws(source), name_of(source))


def _select_rows(law: pd.DataFrame, at: Mapping[str, Any]) -> pd.DataFrame:
    labels = {name: law[name].unique().tolist() for name in law.columns if name not in COLUMNS}
    for name, index in positions(labels, at).items():
        law = law[law[name] == labels[name][index]]
    return law


def _boundary_chart(source: Any, at: dict[str, Any], trial: int, spec: Spec | None) -> Chart:
    from simlab.reports.boundaries import boundary_chart
    from simlab.workflows.regions import decision_regions

    study, dataset = study_of(source, spec), select(as_dataset(source), at)
    chosen = {axis: dataset[axis].item() for axis in study.axes if dataset[axis].size == 1}
    cell = study.cells[np.ravel_multi_index(cell_at(study.axes, chosen), study.sweep.shape)]
    regions = decision_regions(cell, trial)
    rules = {rule: regions.called[rule] for rule in np.atleast_1d(dataset.rule.values)}
    return boundary_chart(regions._replace(called=rules))
