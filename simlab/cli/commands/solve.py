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
    at_most: Annotated[float, typer.Option(help="The target.")],
    axis: Annotated[str, typer.Option(help="The sweep axis to search.")] = "n",
    metric: Annotated[str, typer.Option(help="A summary metric, such as true_mean.")] = "rms",
    greatest: Annotated[
        bool | None,
        typer.Option("--greatest/--least", help="Greatest by default for a Bayes error."),
    ] = None,
    refine: Annotated[bool, typer.Option(help="Search between the listed values too.")] = True,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Even where there is an exact route.")
    ] = False,
    out: Annotated[
        str | None, typer.Option(metavar="STORE", help="Keep and reuse the listed values' trials.")
    ] = None,
    trials: TrialsOption = None,
    set: SetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """The least n, or the greatest Bayes error, that meets a target."""
    from simlab.cli.output import print_records
    from simlab.runner.cluster import connect
    from simlab.spec.loading import load
    from simlab.workflows.solve import solve

    experiment = load(spec, settings=set or (), trials=trials)
    with connect(scheduler) as client:
        answers = solve(
            experiment,
            axis,
            metric,
            at_most=at_most,
            greatest=greatest,
            refine=refine,
            simulate=simulate,
            out=out,
            workers=workers,
            client=client,
        )
    if format is Format.TABLE and (answers.get("method_", answers["method"]) == "exact").all():
        answers = answers.drop(columns=[f"{axis}_low", f"{axis}_high", f"{metric}_se"])
    print_records(answers.to_dict("records"), format)
    if format is Format.TABLE and f"{axis}_low" in answers:
        note(f"\n{axis}_low to {axis}_high is a 95% interval for the simulation's own noise.")
