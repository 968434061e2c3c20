"""Commands that run a study, and look after its store."""

import os
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simlab.cli.options import (
    AcrossOption,
    Format,
    FormatOption,
    MeasureOption,
    MetricsOption,
    SchedulerOption,
    SetOption,
    SpecArgument,
    StoreArgument,
    TrialsOption,
    WorkersOption,
    check_across,
)
from simlab.cli.output import print_record, print_records
from simlab.cli.streams import print
from simlab.errors import InputError, RunError
from simlab.progress import note

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client
    from matplotlib.figure import Figure

    from simlab.spec.study import Study
    from simlab.store.location import Location

GROUP = "Run"
_FIGURE_MAKER = "simlab run"


def run_command(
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

    from simlab.cli.summaries import print_brief, print_summary
    from simlab.runner.cluster import connect
    from simlab.runner.run import default_store, run_study
    from simlab.store.folder import Folder
    from simlab.store.location import locate
    from simlab.store.store import DamagedChunkError

    location = locate(default_store(study) if out is None else out)
    others = study.measures if measure is None and format is Format.TABLE else ()

    def complete(client: "Client | None", overwrite: bool) -> None:
        started = time.monotonic()
        try:
            ran = run_study(study, location, workers=workers, client=client, overwrite=overwrite)
        except KeyboardInterrupt:
            note("Interrupted. Finished work is kept; the same command carries on from there.")
            raise
        took = f"Ran {ran:,} trials in {time.monotonic() - started:.1f} s."
        note(took if ran else "The store has every trial already.")

    with connect(scheduler) as client:
        complete(client, overwrite)
        try:
            summaries, covered, rates = _read(study, location, measure, others, client)
        except DamagedChunkError:
            # Resuming a large store reads few of its chunks, so the summary is first to see this.
            complete(client, overwrite=False)
            summaries, covered, rates = _read(study, location, measure, others, client)
    summary = summaries[measure]
    if format is Format.TABLE:
        for number, each in enumerate((measure, *others)):
            print(end="\n" * bool(number))
            print_brief(summaries[each])
        _print_inferences(covered, rates)
    else:
        print_summary(summary, format)
    beside = location.path if isinstance(location, Folder) else default_store(study).absolute()
    figure = _figure_path(beside)
    figure.parent.mkdir(parents=True, exist_ok=True)
    chart = _chart(study, summaries, covered, rates, measure)
    chart.savefig(figure, metadata={"Software": _FIGURE_MAKER})
    for approximation in summary.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
    note(f"\nStore:  {location}  (`simlab summary` gives every metric)\nFigure: {Folder(figure)}")


def _read(
    study: "Study",
    location: "Location",
    measure: str | None,
    others: Sequence[str],
    client: "Client | None",
) -> "tuple[dict[str | None, xr.Dataset], xr.Dataset | None, xr.Dataset | None]":
    """The summaries that are shown, by measure; the intervals' coverage; and the tests' power."""
    from simlab.analysis.coverage import coverage
    from simlab.analysis.power import power
    from simlab.analysis.summary import as_summary
    from simlab.store.reading import as_dataset

    result, figure = as_dataset(location.address), study.experiment.figure
    drawn = figure.measure if figure and measure is None else measure
    measures = dict.fromkeys([measure, *others, drawn])
    shown = (
        [figure.metric] if figure and isinstance(figure.metric, str) else figure and figure.metric
    )
    summaries = {
        each: as_summary(result, each, client, shown or ["true_mean"]) for each in measures
    }
    covered = coverage(result, client=client) if study.labels("interval") else None
    return summaries, covered, power(result, client=client) if study.labels("test") else None


def _print_inferences(covered: "xr.Dataset | None", rates: "xr.Dataset | None") -> None:
    from simlab.cli.output import print_table
    from simlab.reports.coverage import coverage_overview
    from simlab.reports.power import power_overview

    if covered:
        print("\nIntervals (`simlab coverage` gives every cell)")
        print_table(coverage_overview(covered))
    if rates:
        print("\nTests: the share of p-values at or below 0.05 (`simlab power` gives every cell)")
        print_table(power_overview(rates))


def _chart(
    study: "Study",
    summaries: "dict[str | None, xr.Dataset]",
    covered: "xr.Dataset | None",
    rates: "xr.Dataset | None",
    measure: str | None,
) -> "Figure":
    """The spec's own figure, or one of its tests or its intervals, or an overview."""
    from simlab.analysis.labels import select
    from simlab.reports.coverage import coverage_chart, is_worth_drawing
    from simlab.reports.curves import drawable_metrics, metric_chart, overview_chart
    from simlab.reports.power import power_chart

    if measure is None and (wanted := study.experiment.figure):
        try:
            source = rates if rates and wanted.metric == "power" else summaries[wanted.measure]
            shown = select(source, wanted.at)
            return metric_chart(shown, drawable_metrics(shown, wanted.metric), wanted.x, wanted.hue)
        except InputError as error:  # the trials are safe, so this is no reason to fail
            note(f"\nThe spec's `figure` cannot be drawn: {error}.")
    elif measure is None and rates and rates["power"].notnull().any():
        return power_chart(rates)
    elif measure is None and covered and is_worth_drawing(covered):
        return coverage_chart(covered)
    return overview_chart(summaries[measure])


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


def exact_command(
    spec: SpecArgument,
    set: SetOption = None,
    means_only: Annotated[
        bool, typer.Option("--means-only", help="Leave out the second moments, which cost most.")
    ] = False,
    joint: Annotated[
        bool, typer.Option("--joint", help="Give the joint law of true and estimated error.")
    ] = False,
    metric: MetricsOption = None,
    across: AcrossOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """The summary of a discrete study, without simulation."""
    from simlab.cli.output import print_records
    from simlab.cli.summaries import print_summary
    from simlab.runner.cluster import connect
    from simlab.spec.loading import load
    from simlab.workflows.exact import exact, exact_joint

    check_across(across, format)
    if joint and (metric or across):
        raise InputError("--metric and --across arrange a summary, which --joint does not give")
    experiment = load(spec, settings=set or ())
    with connect(scheduler) as client:
        if joint:
            law = exact_joint(experiment, workers=workers, client=client)
            print_records(law.to_dict("records"), format)
        else:
            summary = exact(experiment, means_only=means_only, workers=workers, client=client)
            print_summary(summary, format, metric or (), across=across)


def status_command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
    """How much of its study a store holds."""
    from simlab.store.inspection import name_some
    from simlab.store.status import status

    found = status(store)
    faults = found.pop("faults")
    print_record(found, format)
    if faults:
        note(f"\n{name_some(faults)}. Run the study again to mend the store.")


def verify_command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
    """Check every chunk, rebuild lost metadata, and mark damage for the next run to mend."""
    from simlab.store.location import locate
    from simlab.store.status import verify

    location = locate(store)
    faults = verify(store)
    print_records([fault._asdict() for fault in faults], format)
    if faults:
        raise RunError(
            f"{location}: chunks at fault: {len(faults)}. Run the study again to mend it"
        )
    note(f"{location}: every chunk is sound.")
