from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import AtOption, StoreArgument, parse_at
from simlab.progress import note

GROUP = "Results"


def command(
    store: StoreArgument,
    at: AtOption = None,
    out: Annotated[Path | None, typer.Option(help="The file; NAME.html by default.")] = None,
) -> None:
    """Write one self-contained HTML file about a store."""
    from simlab.reports.report import report

    note(f"Report: {report(store, out or f'{Path(store).stem}.html', parse_at(at))}")
