"""Decision boundaries in two dimensions."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from simlab.reports.style import GUIDE, Canvas, caption, line_style
from simlab.workflows.regions import Regions


def boundary_chart(regions: Regions, canvas: Canvas) -> Figure:
    with canvas.panels(1) as (chart, (panel,)):
        for label, marker in zip(np.unique(regions.labels).astype(int), cycle("ox^s+vD")):
            points = regions.points[regions.labels == label].T
            look = {"marker": marker, "ls": "", "color": GUIDE, "mfc": "none", "mew": 0.6}
            panel.plot(*points, alpha=0.6, label=f"class {label}", **look)  # type: ignore[arg-type]
        for number, (rule, called) in enumerate(regions.called.items()):
            style, name = line_style(number, markers=False), caption({"rule": rule})
            if called.min() == called.max():
                name += f" (class {called.max():d} everywhere)"
            else:
                looks = {"colors": style["color"], "linestyles": [style["linestyle"]]}
                for label in np.unique(called)[1:]:
                    smooth = gaussian_filter(1.0 * (called == label), 1.5)  # hides the grid
                    panel.contour(regions.x, regions.y, smooth, [0.5], linewidths=1.8, **looks)
            panel.plot([], [], label=name, **style)
        panel.set(xlabel="feature 1", ylabel="feature 2")
        panel.set(xlim=regions.x[[0, -1]], ylim=regions.y[[0, -1]])
    return chart
