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
    from simlab.analysis.selection import select
    from simlab.reports.report import report
    from simlab.store.reading import open_result

    result = select(open_result(store), parse_at(at)) if at else store
    note(f"Report: {report(result, out or f'{Path(store).stem}.html')}")
