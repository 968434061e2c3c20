"""Box and violin plots."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simlab.analysis.laws import JointLaw
from simlab.reports.curves import name_ticks
from simlab.reports.distributions import Laws, density, note_failures, side_by_side, with_values
from simlab.reports.style import COLOURS, GUIDE, Canvas, as_text
from simlab.reports.words import axis_words

_LEVELS = {"whislo": 0.05, "q1": 0.25, "med": 0.5, "q3": 0.75, "whishi": 0.95}
_HALF_WIDTH = 0.4
_BODY: dict[str, Any] = {"facecolor": "#BFDCEC", "edgecolor": COLOURS[0], "linewidth": 0.8}


def spread_chart(
    laws: Laws,
    name: str,
    draw: Callable[[Axes, int, JointLaw], None],
    x: str | None,
    ideal: float | None,
    canvas: Canvas,
) -> Figure:
    """A shape for each label of `x`, or for each estimator, and a panel for each of the rest."""
    x, labels, groups = side_by_side(laws, x)
    with canvas.panels(len(groups)) as (chart, axes):
        for panel, (title, group) in zip(axes, groups, strict=True):
            if ideal is not None:
                panel.axhline(ideal, color=GUIDE, linewidth=0.8, linestyle=":")
            for place, law in with_values(group).items():
                draw(panel, place, law)
            means = [*map(_mean_in_sight, group.values())]
            panel.plot([*group], means, "D", color="white", mec="black", ms=4, label="mean")
            name_ticks(panel.xaxis, labels)
            panel.grid(False, axis="x")
            panel.set(title=title, xlabel=as_text(axis_words(x or "")), ylabel=as_text(name))
            note_failures(panel, group.values())
            panel.set_xlim(-0.6, len(labels) - 0.4)
    return chart


def _mean_in_sight(law: JointLaw) -> float:
    """A mean that a few wild values have dragged far away would squash the shapes."""
    mean, (low, high) = law.mean(law.x), law.quantiles([0.05, 0.95])
    return np.nan if low < high and abs(mean - (low + high) / 2) > high - low else mean


def draw_box(panel: Axes, place: int, law: JointLaw) -> None:
    """The quartiles and the median, with whiskers that leave out 5% at each end."""
    marks = dict(zip(_LEVELS, law.quantiles([*_LEVELS.values()]), strict=True))
    drawn = panel.bxp(
        [marks],
        [place],
        widths=0.55,
        patch_artist=True,
        showfliers=False,
        manage_ticks=False,
        boxprops=_BODY,
        medianprops={"color": "black", "linewidth": 1.4},
    )
    drawn["boxes"][0].set_label("middle 50%")
    drawn["medians"][0].set_label("median")
    # A whisker would lie flat in the legend, and so pass for the median.
    panel.plot([], [], "|", color="black", ms=10, label="middle 90%")


def draw_violin(panel: Axes, place: int, law: JointLaw) -> None:
    """The smoothed density, mirrored, around a bar from the first quartile to the third."""
    heights, edges = density(law, smooth=True)
    half = _HALF_WIDTH * heights / heights.max()
    shown = np.flatnonzero(half > _HALF_WIDTH / 200)  # a hairline would pass for a long tail
    part = slice(shown[0], shown[-1] + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    panel.fill_betweenx(centres[part], place - half[part], place + half[part], **_BODY)
    quartiles = law.quantiles([0.25, 0.75])
    look: dict[str, Any] = {"color": "black", "linewidth": 2.2, "solid_capstyle": "butt"}
    panel.plot([place, place], quartiles, label="middle 50%", **look)
