"""One HTML page for an assessment of a user's table."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from simlab.errors import listed
from simlab.reports.pages import Image, write_page
from simlab.reports.style import COLOURS, GUIDE, as_text, panels
from simlab.science.intervals.recommended import PARTITIONS
from simlab.science.numerics.arrays import midranks
from simlab.workflows.assessment import text
from simlab.workflows.assessment.result import Assessment


def write_assessment(found: Assessment, path: Path) -> None:
    classes = list(found.class_errors)
    write_page(
        "assessment.html",
        path,
        title=f"Telling apart {listed(classes[:-1])} and {classes[-1]}",
        verdict=text.verdict(found),
        warnings=found.warnings,
        measures=text.measures(found),
        intervals=Image.of(interval_chart(found)),
        roc=Image.of(roc_chart(found)) if "auc" in found.measures else None,
        confusion=text.confusion(found),
        estimators=text.estimators(found),
        basis=text.basis(found),
        selection=text.selection(found),
        setting=text.setting(found),
        notes=found.notes,
        methods=found.methods,
    )


def interval_chart(found: Assessment) -> Figure:
    values, names = {"error": found.estimates["cv"], **found.measures}, text.measure_names(found)
    with panels(1) as (chart, (axes,)):
        chart.set_figheight(max(chart.get_figheight(), 0.3 * len(names)))
        for row, name in enumerate(names):
            axes.plot(found.intervals[name], [row, row], color=COLOURS[0], solid_capstyle="butt")
            axes.plot(values[name], row, "o", color=COLOURS[0], markersize=5, clip_on=False)
        axes.plot([found.baseline] * 2, [-0.25, 0.25], color=COLOURS[1])
        axes.text(found.baseline, -0.3, "baseline", color=COLOURS[1], ha="center", va="bottom")
        axes.set_yticks(range(len(names)), [as_text(name) for name in names.values()])
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.7))
        axes.set_xlabel(f"estimate and {100 * found.level:g}% interval")
    return chart


def roc_chart(found: Assessment) -> Figure:
    """Each partition's curve, and their mean.

    The scores of different fits cannot be compared, and a fold is too small for a curve of its own.
    So a held-out sample is placed by its rank among all the samples, under its own fit.
    """
    from sklearn.metrics import roc_curve

    held_out, grid = found._performance.held_out("scores"), np.linspace(0, 1, 1001)
    ranks, curves = midranks(held_out.values[0].T), []
    for folds in np.split(np.arange(len(ranks)), PARTITIONS):
        fold, point = np.nonzero(held_out.weights[0].T[folds])
        curves.append(roc_curve(held_out.labels[0, point, 0], ranks[folds[fold], point])[:2])
    mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
    with panels(1) as (chart, (axes,)):
        axes.plot([0, 1], [0, 1], ":", color=GUIDE)
        for curve in curves:
            axes.plot(*curve, color=COLOURS[0], alpha=0.2, linewidth=0.7)
        axes.plot([0, *grid], [0, *mean], color=COLOURS[0])
        chosen = 1 - found.measures["specificity"], found.measures["sensitivity"]
        axes.plot(*chosen, "o", color=COLOURS[1], markersize=6)
        axes.text(0.97, 0.05, f"AUC {found.measures['auc']:.3f}", ha="right")
        axes.set(xlabel="1 − specificity", ylabel="sensitivity", aspect="equal")
    return chart
