from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import AtOption, MeasureOption, SchedulerOption, StoreArgument, parse_at
from simlab.progress import note

GROUP = "Results"


def command(
    store: StoreArgument,
    at: AtOption = None,
    measure: MeasureOption = None,
    out: Annotated[Path | None, typer.Option(help="The file; NAME.html by default.")] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Write one self-contained HTML file about a store."""
    from simlab.reports.report import report
    from simlab.runner.cluster import connect

    with connect(scheduler) as client:
        page = report(
            store, out or f"{Path(store).stem}.html", parse_at(at), measure, client=client
        )
    note(f"Report: {page}")
