from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import AtOption, MeasureOption, StoreArgument, parse_at
from simlab.progress import note

GROUP = "Results"


def command(
    store: StoreArgument,
    at: AtOption = None,
    measure: MeasureOption = None,
    out: Annotated[Path | None, typer.Option(help="The file; NAME.html by default.")] = None,
) -> None:
    """Write one self-contained HTML file about a store."""
    from simlab.reports.report import report

    page = report(store, out or f"{Path(store).stem}.html", parse_at(at), measure)
    note(f"Report: {page}")
