import re
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.options import AtOption, MeasureOption, SetOption, parse_at
from simlab.errors import InputError
from simlab.progress import note

GROUP = "Results"


def command(
    store: Annotated[str, typer.Argument(metavar="STORE", help="A store; with --exact, a spec.")],
    kind: Annotated[
        str,
        typer.Option(
            help="metric, scatter, deviation, joint, conditional, conditional_rms, boundaries "
            "or coverage."
        ),
    ] = "metric",
    metric: Annotated[
        list[str] | None,
        typer.Option(help="A summary metric; true_mean by default. May be repeated."),
    ] = None,
    measure: MeasureOption = None,
    x: Annotated[str | None, typer.Option(metavar="AXIS", help="The horizontal axis.")] = None,
    hue: Annotated[str | None, typer.Option(metavar="AXIS", help="A line for each value.")] = None,
    at: AtOption = None,
    level: Annotated[float, typer.Option(help="Of the conditional bound and interval.")] = 0.95,
    trial: Annotated[int, typer.Option(help="The trial whose boundaries to draw.")] = 0,
    spec: Annotated[
        str | None, typer.Option(help="The study's spec, for boundaries of your own rules.")
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Draw a spec's exact results.")] = False,
    set: SetOption = None,
    out: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf file; NAME_KIND.png by default.")
    ] = None,
) -> None:
    """Draw a figure of a store, or of a spec's exact results."""
    from simlab.reports.plot import plot
    from simlab.science.exact.metrics import MEANS
    from simlab.spec.loading import load
    from simlab.workflows import exact as exactly

    source: Any = store
    if exact and measure not in (None, "error"):
        raise InputError(f"--exact draws the error rate alone; run the study to draw `{measure}`")
    if exact:
        experiment = load(store, settings=set or ())
        if kind == "metric":
            source = exactly.exact(experiment, means_only=MEANS.issuperset(metric or ()))
        else:
            source = exactly.exact_joint(experiment)
    elif set:
        raise InputError("--set changes a spec, so it needs --exact; --at selects from a store")
    parts = [Path(store).stem, re.sub(r"\W", "_", measure or ""), *(metric or [kind])]
    out = out or Path(f"{'_'.join(filter(None, parts))}.png")
    options: Any = {"metric": metric or (), "x": x, "hue": hue, "level": level, "trial": trial}
    plot(source, kind, at=parse_at(at), measure=measure, spec=spec, out=out, **options)  # type: ignore[arg-type]
    note(f"Figure: {out}")
