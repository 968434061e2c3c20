"""A metric against an axis, with error bands and a panel for each remaining cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from simlab.analysis.measures import ERROR, in_words, name_of
from simlab.errors import InputError, unknown
from simlab.reports.style import CURVE, MOST_LINES, Chart, caption, line_style, panels

_METHODS = ("estimator", "rule")
_MOST_MARKERS = 20
_NAMES = {
    "true_mean": "mean true error",
    "true_variance": "variance of the true error",
    "optimal_error_mean": "Bayes error",
    "estimate_mean": "mean estimated error",
    "rms": "RMS",
}


def metric_chart(
    summary: xr.Dataset, metrics: Sequence[str] = (), x: str | None = None, hue: str | None = None
) -> Chart:
    """Bands span two standard errors each way. Several metrics share their panels."""
    metrics = metrics or ["true_mean" if "true_mean" in summary else str(next(iter(summary)))]
    for name in metrics:
        if name not in summary:
            valid = [each for each in summary if not str(each).endswith("_se")]
            raise InputError(unknown("metric", name, valid))
    names = [_in_words(name, name_of(summary)) for name in metrics]
    values = stacked({label: summary[name] for label, name in zip(names, metrics, strict=True)})
    errors = values.copy(
        data=stacked({m: summary.get(f"{m}_se", 0 * summary[m]) for m in metrics}).values
    )
    title = names[0] if len(metrics) == 1 else summary.attrs.get("measure", "value")
    title = caption({CURVE: title})
    if baseline := summary.attrs.get("baseline"):
        title = f"{title}, less that of {caption(dict([baseline.split(' = ', 1)]))}"
    x = x or default_x(values)
    lines = hue or default_hue(values, x)
    for dim in filter(None, (x, lines)):
        if dim not in values.dims:
            raise InputError(unknown("axis", dim, values.dims[1:]))
    if x == lines:
        raise InputError(f"{x!r} cannot be both the x axis and the hue")
    facets = [dim for dim in values.dims if dim not in (x, lines) and values.sizes[dim] > 1]
    shape = [values.sizes[dim] for dim in facets]
    fixed = {
        dim: values[dim].item()
        for dim in values.dims[1:]
        if values.sizes[dim] == 1 and dim not in (x, lines)
    }
    with panels(int(np.prod(shape)), shape[-1] if len(shape) > 1 else None) as (chart, axes):
        for panel, index in zip(axes, np.ndindex(*shape), strict=True):
            at = dict(zip(facets, index, strict=True))
            draw_curves(panel, values.isel(at), x, lines, errors.isel(at))
            labels = {dim: values[dim][i].item() for dim, i in at.items()}
            panel.set(title=caption(labels or fixed), ylabel=title)
        if facets and fixed:
            chart.suptitle(caption(fixed), fontsize=9)
    return chart


def _in_words(metric: str, measure: str) -> str:
    words = _NAMES.get(metric, metric.replace("_", " "))
    if measure == ERROR or ERROR in words:
        return in_words(words, measure)
    return f"{words} of the estimated {measure}"


def stacked(curves: dict[str, xr.DataArray]) -> xr.DataArray:
    """Several arrays along a new dimension, CURVE."""
    arrays = xr.broadcast(*(each.reset_coords(drop=True) for each in curves.values()))
    return xr.concat(arrays, CURVE).assign_coords({CURVE: list(curves)})


def default_x(values: xr.DataArray) -> str:
    """The longest numeric axis; failing that, the longest dimension."""
    dims = [str(dim) for dim in values.dims]
    return max(dims, key=lambda d: (values.sizes[d] > 1, _is_numeric(values[d]), values.sizes[d]))


def default_hue(values: xr.DataArray, x: str) -> str | None:
    others = (str(dim) for dim in (CURVE, *_METHODS, *reversed(values.dims)) if dim != x)
    return next((dim for dim in others if values.sizes.get(dim, 1) > 1), None)


def draw_curves(
    panel: Axes,
    values: xr.DataArray,
    x: str,
    hue: str | None = None,
    errors: xr.DataArray | None = None,
) -> None:
    """A line for each value of `hue`. Any other dimension must have one value."""
    count = values.sizes[hue] if hue else 1
    if count > MOST_LINES:
        raise InputError(f"{hue} has {count} values, and the limit is {MOST_LINES} lines")
    is_numeric = _is_numeric(values[x])
    places = values[x].values if is_numeric else np.arange(values.sizes[x])
    for number in range(count):
        at = {hue: number} if hue else {}
        y = values.isel(at).values.ravel()
        margin = 2 * errors.isel(at).values.ravel() if errors is not None else 0 * y
        style: Any = line_style(number)
        style["label"] = caption({hue: values[hue][number].item()}) if hue else None
        if is_numeric and len(places) > 1:
            panel.plot(places, y, markevery=-(-len(y) // _MOST_MARKERS), **style)
            panel.fill_between(
                places, y - margin, y + margin, color=style["color"], alpha=0.2, lw=0
            )
        else:
            shift = 0.5 * (number - (count - 1) / 2) / count
            panel.errorbar(places + shift, y, margin, **style | {"linestyle": "", "markersize": 5})
    panel.set_xlabel("" if x == CURVE else x.replace("_", " "))
    if not is_numeric:
        names = [caption({CURVE: label}) for label in values[x].values]
        slanted: Any = {"rotation": 35, "ha": "right"} if len("".join(names)) > 30 else {}
        panel.set_xticks(places, names, **slanted)
        panel.set_xlim(-0.5, len(places) - 0.5)
    elif _is_geometric(places):
        panel.set_xscale("log")
        panel.set_xticks(places[:: -(-len(places) // 6)])
        panel.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.7g}"))
        panel.xaxis.set_minor_locator(NullLocator())
    elif places.dtype.kind == "i":
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))


def _is_numeric(coordinate: xr.DataArray) -> bool:
    return coordinate.dtype.kind in "iuf"


def _is_geometric(places: np.ndarray) -> bool:
    """Whether the values are more evenly spaced on a logarithmic scale, and span enough for one."""
    if len(places) < 3 or places.min() <= 0 or places.max() < 4 * places.min():
        return False
    linear, logarithmic = (np.diff(np.sort(each)) for each in (places, np.log(places)))
    return bool(logarithmic.max() / logarithmic.sum() < linear.max() / linear.sum())
