"""The command that solves for a sample size, or for another axis."""

from typing import Annotated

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
    parse_pair,
)
from simlab.progress import note
from simlab.variables import METRICS

GROUP = "Run"


def solve_command(
    spec: SpecArgument,
    at_most: Annotated[float | None, typer.Option(help="The target, as an upper bound.")] = None,
    at_least: Annotated[float | None, typer.Option(help="The target, as a lower bound.")] = None,
    between: Annotated[
        str | None, typer.Option(metavar="0.85,1.15", help="The target, as both bounds.")
    ] = None,
    chance: Annotated[
        float | None,
        typer.Option(help="Ask that a trial's true value meets the bounds with this probability."),
    ] = None,
    axis: Annotated[str, typer.Option(help="The sweep axis to search.")] = "n",
    metric: Annotated[
        str,
        typer.Option(
            help="A summary metric. With --at-least or --between, the default is true_mean."
        ),
    ] = "rms",
    measure: MeasureOption = None,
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
            at_least=at_least,
            between=None if between is None else parse_pair(between, "--between", "0.85,1.15"),
            chance=chance,
            measure=measure,
            greatest=greatest,
            refine=refine,
            simulate=simulate,
            out=out,
            workers=workers,
            client=client,
        )
    is_for_people = format is Format.TABLE or format.is_markup
    if is_for_people and (answers["method"] == "exact").all():
        errors = [f"{name}_se" for name in METRICS]
        answers = answers.drop(columns=[f"{axis}_low", f"{axis}_high", *errors], errors="ignore")
    if is_for_people and not answers["failed"].any():
        answers = answers.drop(columns="failed")
    print_records(answers.to_dict("records"), format, measure)
    if is_for_people and f"{axis}_low" in answers:
        note(
            f"\n{axis}_low to {axis}_high is a 95% interval for the simulation's own noise. "
            "Plan for its cautious end, or narrow it with more --trials."
        )
