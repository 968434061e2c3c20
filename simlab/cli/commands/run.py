import os
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simlab.cli.options import (
    Format,
    FormatOption,
    MeasureOption,
    SchedulerOption,
    SetOption,
    SpecArgument,
    TrialsOption,
    WorkersOption,
)
from simlab.errors import InputError
from simlab.progress import note

if TYPE_CHECKING:
    import xarray as xr

GROUP = "Run"
_FIGURE_MAKER = "simlab run"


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
    measure: MeasureOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a study, or resume or extend its store."""
    from simlab.spec.study import prepare

    # A bad spec is refused before the rest, which takes seconds, is imported.
    study = prepare(spec, settings=set or (), trials=trials)
    study.check_measure(measure)

    from simlab.analysis.coverage import coverage
    from simlab.analysis.summary import summarize
    from simlab.cli.output import print_table
    from simlab.cli.summaries import print_brief, print_summary
    from simlab.reports.coverage import coverage_chart, coverage_overview, is_worth_drawing
    from simlab.reports.overview import overview_chart
    from simlab.reports.plot import plot
    from simlab.runner.cluster import connect
    from simlab.runner.run import default_store, run_study
    from simlab.store.folder import Folder
    from simlab.store.inspection import verify
    from simlab.store.location import locate
    from simlab.store.store import DamagedChunkError

    location = locate(default_store(study) if out is None else out)

    def complete(overwrite: bool) -> None:
        started = time.monotonic()
        try:
            with connect(scheduler) as client:
                ran = run_study(
                    study, location, workers=workers, client=client, overwrite=overwrite
                )
        except KeyboardInterrupt:
            note("Interrupted. Finished work is kept; the same command carries on from there.")
            raise
        took = f"Ran {ran:,} trials in {time.monotonic() - started:.1f} s."
        note(took if ran else "The store has every trial already.")

    def summaries() -> "tuple[list[xr.Dataset], xr.Dataset | None]":
        others = study.measures if measure is None and format is Format.TABLE else ()
        found = [summarize(location.address, each) for each in (measure, *others)]
        return found, coverage(location.address) if study.intervals else None

    complete(overwrite)
    try:
        (summary, *others), covered = summaries()
    except DamagedChunkError:
        # Resuming a large store reads few of its chunks, so the summary is the first to see this.
        verify(location)
        complete(overwrite=False)
        (summary, *others), covered = summaries()
    if format is Format.TABLE:
        print_brief(summary)
        for each in others:
            print()
            print_brief(each)
        if covered:
            print("\nIntervals (`simlab coverage` gives every cell)")
            print_table(coverage_overview(covered))
    else:
        print_summary(summary, format)
    beside = location.path if isinstance(location, Folder) else default_store(study).absolute()
    figure = _figure_path(beside)
    figure.parent.mkdir(parents=True, exist_ok=True)
    chart = None
    if measure is None and (wanted := study.experiment.figure):
        try:
            chart = plot(location.address, **dict(wanted))
        except InputError as error:  # the trials are safe, so this is no reason to fail
            note(f"\nThe spec's `figure` cannot be drawn: {error}.")
    elif measure is None and covered and is_worth_drawing(covered):
        chart = coverage_chart(covered)
    (chart or overview_chart(summary)).savefig(figure, metadata={"Software": _FIGURE_MAKER})
    for approximation in summary.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
    note(f"\nStore:  {location}  (`simlab summary` gives every metric)\nFigure: {Folder(figure)}")


def _figure_path(store: Path) -> Path:
    """NAME.png, or else NAME-2.png and so on: the first that is free or that this command drew."""

    def is_available(path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return not os.path.lexists(path)
        with path.open("rb") as file:
            return f"tEXtSoftware\0{_FIGURE_MAKER}".encode() in file.read(256)

    name = store.name.removesuffix(".zarr")
    paths = (store.with_name(f"{name}-{n}.png" if n > 1 else f"{name}.png") for n in count(1))
    return next(filter(is_available, paths))
