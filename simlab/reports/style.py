"""How every figure looks, and how it is saved. Nothing here touches pyplot or its settings."""

import io
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simlab.errors import InputError

# Okabe and Ito's palette, then two of Paul Tol's, safe for the common kinds of colour blindness.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#882255",
    "#999933",
)
CURVE = "_curve"
"""The dimension of several metrics in one panel. No axis can have this name."""
GUIDE = "#666666"
FORMATS = (".png", ".svg", ".pdf")
MOST_PANELS, MOST_LINES = 24, 24

_MARKERS = "os^Dv<P>X"
_DASHES = ("-", "--", "-.", ":")
_PANEL_INCHES = (3.1, 2.7)
_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#EAEAEA",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse the default, type 3
    "svg.hashsalt": "simlab",
    "text.usetex": False,
}


class Chart(Figure):
    """A matplotlib figure that keeps its style when it is saved, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(_SETTINGS):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return self.png(dpi=110)

    def png(self, dpi: int = 160) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=dpi)
        return buffer.getvalue()


@contextmanager
def panels(
    count: int, columns: int | None = None, *, share_x: bool = True, share_y: bool = True
) -> Iterator[tuple[Chart, list[Axes]]]:
    """A figure to draw on. Labelled lines end up in one legend beside the panels."""
    if count > MOST_PANELS:
        raise InputError(
            f"this would take {count} panels, and the limit is {MOST_PANELS}; select some with --at"
        )
    if not columns or columns > 5:
        columns = count if count <= 3 else min(4, math.ceil(count**0.5))
    rows = math.ceil(count / columns)
    width, height = (inches * (1.3 if count == 1 else 1) for inches in _PANEL_INCHES)
    with mpl.rc_context(_SETTINGS):
        chart = Chart((columns * width, rows * height), layout="constrained")
        grid = chart.subplots(rows, columns, sharex=share_x, sharey=share_y, squeeze=False)
        axes = list(grid.flat)
        yield chart, axes[:count]
        for number, each in enumerate(axes):
            if number >= count:
                each.remove()
            elif number + columns >= count:
                each.tick_params(labelbottom=True)
            elif share_x:
                each.set_xlabel("")
            if share_y and number % columns:
                each.set_ylabel("")
        _add_legend(chart, axes[:count])


def _add_legend(chart: Chart, axes: list[Axes]) -> None:
    entries: dict[str, Any] = {}
    for each in axes:
        handles, labels = each.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        chart.set_figwidth(chart.get_figwidth() + 0.6 + 0.065 * max(map(len, entries)))
        chart.legend(entries.values(), entries, loc="outside right center")


def line_style(number: int, markers: bool = True) -> dict[str, Any]:
    """Lines differ in more than colour, so that they survive printing in grey."""
    style = {"color": COLOURS[number % len(COLOURS)], "linestyle": _DASHES[number % len(_DASHES)]}
    return style | ({"marker": _MARKERS[number % len(_MARKERS)]} if markers else {})


def caption(labels: Mapping[Any, Any]) -> str:
    """`bins = 8, histogram`: a rule, an estimator or a curve needs no name for its dimension."""
    parts = (
        str(label) if dim in ("rule", "estimator", CURVE) else f"{dim} = {label}"
        for dim, label in labels.items()
    )
    text = "".join(char if char.isprintable() else " " for char in ", ".join(parts))
    text = text if len(text) <= 60 else f"{text[:59]}…"
    text = text.replace("$", r"\$")  # or it would be set as mathematics
    return f" {text}" if text.startswith("_") else text  # a legend would skip it


def check_format(path: str | PathLike[str]) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in one of {', '.join(FORMATS)}")


def save(chart: Chart, path: str | PathLike[str]) -> None:
    check_format(path)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    chart.savefig(path)
