import time
from typing import Annotated

import typer

from simlab.cli.options import (
    Format,
    FormatOption,
    SchedulerOption,
    SetOption,
    SpecArgument,
    TrialsOption,
    WorkersOption,
)
from simlab.progress import note

GROUP = "Run"


def command(
    spec: SpecArgument,
    out: Annotated[
        str | None,
        typer.Option(
            metavar="STORE", help="A folder or s3:// address; results/NAME.zarr by default."
        ),
    ] = None,
    trials: TrialsOption = None,
    set: SetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Discard the store.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a study, or resume or extend its store."""
    from simlab.spec.study import prepare

    # A bad spec is refused before the rest, which takes seconds, is imported.
    study = prepare(spec, settings=set or (), trials=trials)

    from simlab.analysis.summary import summarize
    from simlab.cli.summaries import print_brief, print_summary
    from simlab.reports.overview import overview_chart
    from simlab.reports.style import save
    from simlab.runner.cluster import connect
    from simlab.runner.run import default_store, run_study
    from simlab.store.location import Folder, locate

    location = locate(default_store(study) if out is None else out)
    started = time.monotonic()
    try:
        with connect(scheduler) as client:
            ran = run_study(study, location, workers=workers, client=client, overwrite=overwrite)
    except KeyboardInterrupt:
        note("Interrupted. Finished work is kept; the same command carries on from there.")
        raise
    seconds = time.monotonic() - started
    note(f"Ran {ran:,} trials in {seconds:.1f} s." if ran else "The store has every trial already.")

    summary = summarize(location.address)
    if format is Format.TABLE:
        print_brief(summary)
    else:
        print_summary(summary, format)
    beside = location.path if isinstance(location, Folder) else default_store(study).absolute()
    figure = beside.with_name(f"{beside.name.removesuffix('.zarr')}.png")
    save(overview_chart(summary), figure)
    for approximation in summary.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
    note(f"\nStore:  {location}  (`simlab summary` gives every metric)\nFigure: {Folder(figure)}")
