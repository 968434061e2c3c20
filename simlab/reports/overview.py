"""The figure that a run leaves beside its store."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from simlab.reports.curves import default_hue, default_x, metric_chart, stacked

_MOST_PANELS, _MOST_LINES = 6, 9


def overview_chart(summary: xr.Dataset, metric: str | None = None) -> Figure:
    """Rules by their mean true error or, for one rule, estimators by their RMS, in a few cells."""
    if metric is None:
        metric = "rms" if "rms" in summary and summary.sizes["rule"] == 1 else "true_mean"
    values = stacked({metric: summary[metric]})
    x = "rule" if values.size == 1 else default_x(values)
    hue = default_hue(values, x)
    shown = summary.isel(dict(_thinned(values, x, hue)))
    chart = metric_chart(shown, [metric], x, hue)
    if shown[metric].size < values.size:
        notice = "Some of the cells; simlab plot shows any others"
        chart.suptitle(f"{chart.get_suptitle()}\n{notice}".strip(), fontsize=9)
    return chart


def _thinned(values: xr.DataArray, x: str, hue: str | None) -> Iterator[tuple[str, np.ndarray]]:
    room = _MOST_PANELS
    for dim in sorted(set(map(str, values.dims[1:])) - {x}, key=lambda d: (values.sizes[d], d)):
        size = values.sizes[dim]
        kept = min(size, _MOST_LINES if dim == hue else room)
        room //= 1 if dim == hue else kept
        yield dim, np.linspace(0, size - 1, kept).round().astype(int)
