from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import Format, FormatOption, SchedulerOption, WorkersOption
from simlab.cli.output import print_records
from simlab.cli.streams import print
from simlab.progress import note

GROUP = "Results"


def command(
    figures: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FIGURE]...",
            help="fig1 to fig5, variance, estimators, correlation, joint, conditional, hughes, "
            "jackknife, bagging or convergence. All by default.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The gallery's folder.")] = Path("results/gallery"),
    quick: Annotated[bool, typer.Option("--quick", help="Take a fiftieth of the trials.")] = False,
    nki: Annotated[Path | None, typer.Option(help="The NKI table, for Fig. 1.")] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Compute the papers' figures, and check each of their claims."""
    from simlab.reports.gallery import reproduce
    from simlab.runner.cluster import connect

    with connect(scheduler) as client:
        claims = reproduce(figures or (), out, quick=quick, nki=nki, workers=workers, client=client)
    if format is Format.TABLE:
        for row in claims.itertuples():
            print(f"{row.figure:12} {'holds' if row.holds else 'FAILS'}  {row.claim}")
            print(f"{'':20}{row.computed}")
    else:
        print_records(claims.to_dict("records"), format)
    note(f"\n{claims.holds.sum()} of {len(claims)} claims hold.")
    if not claims.holds.all():
        chance = " With --quick, one may also fail by chance." * quick
        note(f"A few do not at the reconstructed settings; the manual lists them.{chance}")
    note(f"Gallery: {out / 'index.html'}")
