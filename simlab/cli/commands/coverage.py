from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import (
    AtOption,
    Format,
    FormatOption,
    SchedulerOption,
    StoreArgument,
    parse_at,
)
from simlab.progress import note

GROUP = "Results"


def command(
    store: StoreArgument,
    at: AtOption = None,
    figure: Annotated[
        Path | None, typer.Option(help="Draw coverage against width in a .png, .svg or .pdf file.")
    ] = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """How often each interval holds the true value, and how wide it is."""
    from simlab.analysis.coverage import coverage
    from simlab.analysis.labels import select
    from simlab.cli.output import print_records
    from simlab.reports.coverage import coverage_chart, coverage_rows, coverage_table
    from simlab.reports.style import check_format, save
    from simlab.runner.cluster import connect
    from simlab.store.reading import as_dataset

    if figure:
        check_format(figure)
    with connect(scheduler) as client:
        found = coverage(select(as_dataset(store), parse_at(at)), client=client)
    print_records((coverage_table if format is Format.TABLE else coverage_rows)(found), format)
    for approximation in found.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
    if figure:
        save(coverage_chart(found), figure)
        note(f"Figure: {figure}")
