"""Decision boundaries in two dimensions."""

from scipy.ndimage import gaussian_filter

from simlab.reports.style import GUIDE, Chart, caption, line_style, panels
from simlab.workflows.regions import Regions


def boundary_chart(regions: Regions) -> Chart:
    with panels(1) as (chart, (panel,)):
        for label, marker in enumerate("ox"):
            points = regions.points[regions.labels == label].T
            look = {"marker": marker, "ls": "", "color": GUIDE, "mfc": "none", "mew": 0.6}
            panel.plot(*points, alpha=0.6, label=f"class {label}", **look)  # type: ignore[arg-type]
        for number, (rule, says_class1) in enumerate(regions.says_class1.items()):
            style, name = line_style(number, markers=False), caption({"rule": rule})
            if says_class1.min() == says_class1.max():
                name += f" (class {says_class1.max():d} everywhere)"
            else:
                smooth = gaussian_filter(says_class1.astype(float), 1.5)  # hides the grid's steps
                looks = {"colors": style["color"], "linestyles": style["linestyle"]}
                panel.contour(regions.x, regions.y, smooth, [0.5], linewidths=1.8, **looks)
            panel.plot([], [], label=name, **style)
        panel.set(xlabel="feature 1", ylabel="feature 2")
        panel.set(xlim=regions.x[[0, -1]], ylim=regions.y[[0, -1]])
    return chart
