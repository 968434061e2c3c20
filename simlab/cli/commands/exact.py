from typing import Annotated

import typer

from simlab.cli.options import (
    AcrossOption,
    Format,
    FormatOption,
    MetricsOption,
    SchedulerOption,
    SetOption,
    SpecArgument,
    WorkersOption,
    check_across,
)
from simlab.errors import InputError

GROUP = "Run"


def command(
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
