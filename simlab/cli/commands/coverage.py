from pathlib import Path
from typing import Annotated

import typer

from simlab.cli.options import (
    AcrossOption,
    AtOption,
    Format,
    FormatOption,
    MetricsOption,
    SchedulerOption,
    StoreArgument,
    check_across,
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
    metric: MetricsOption = None,
    across: AcrossOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """How often each interval holds the true value, and how wide it is."""
    from simlab.analysis.coverage import coverage
    from simlab.analysis.labels import select
    from simlab.cli.output import print_records
    from simlab.cli.summaries import print_markup
    from simlab.reports.coverage import coverage_chart, coverage_rows, coverage_table
    from simlab.reports.style import check_format, save
    from simlab.runner.cluster import connect
    from simlab.store.reading import as_dataset

    check_across(across, format)
    if figure:
        check_format(figure)
    chosen = parse_at(at)
    with connect(scheduler) as client:
        found = coverage(select(as_dataset(store), chosen), client=client)
    if format.is_markup:
        kept = {dim: chosen[dim] for dim in chosen if dim in found.dims}
        print_markup(found, format, metric=metric or (), across=across, at=kept)
    else:
        rows = coverage_table if format is Format.TABLE else coverage_rows
        print_records(rows(found, metric or ()), format)
    for approximation in found.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
    if figure:
        save(coverage_chart(found), figure)
        note(f"Figure: {figure}")
