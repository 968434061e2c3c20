from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from simlab.cli.options import (
    Format,
    FormatOption,
    SetOption,
    SpecArgument,
    TrialsOption,
    WorkersOption,
)
from simlab.cli.output import print_record
from simlab.progress import note

if TYPE_CHECKING:
    from simlab.runner.pilot import Pace
    from simlab.spec.study import Study

GROUP = "Run"

_TIMING_SECONDS = 20
_COMPILING_SECONDS = 100  # more for built-in kinds, whose first trial may compile many kernels


def command(
    spec: SpecArgument,
    out: Annotated[
        str | None, typer.Option(metavar="STORE", help="Where the store would be written.")
    ] = None,
    trials: TrialsOption = None,
    set: SetOption = None,
    workers: WorkersOption = None,
    no_timing: Annotated[
        bool, typer.Option("--no-timing", help="Run no trial, and so give no time.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Validate a spec, and estimate its time, memory and disk."""
    from simlab.spec.study import prepare

    study = prepare(spec, settings=set or (), trials=trials)
    note("The spec is valid.")

    from simlab.runner.executors import local_workers
    from simlab.runner.memory import Need, check_memory, local_room
    from simlab.runner.plan import check_room
    from simlab.runner.precision import checkpoints
    from simlab.runner.run import default_store
    from simlab.store.layout import Outputs
    from simlab.store.location import locate

    cells, each, workers = len(study.cells), study.experiment.trials, local_workers(workers)
    location = locate(default_store(study) if out is None else out)
    if location.is_empty():
        check_room(study, location, cells * next(checkpoints(study.experiment)))
    check_memory(study, partial(local_room, workers, processes=study.runs_user_code))
    cost = None if no_timing else _cost(study)
    estimate = {
        "name": study.experiment.name,
        "axes": ", ".join(f"{axis} ({len(labels)})" for axis, labels in study.axes.items()),
        "rules": ", ".join(study.rules),
        "estimators": ", ".join(study.estimators),
        **({"measures": ", ".join(study.measures)} if study.measures else {}),
        **({"intervals": ", ".join(study.intervals)} if study.intervals else {}),
        "cells": cells,
        "trials_per_cell": each,
        "total_trials": cells * each,
        "disk_megabytes": round(cells * each * Outputs.of(study).bytes_per_trial / 1e6, 1),
        "workers": workers,
        "estimated_seconds": cost and round(cost.seconds(cells, each) / workers, 1),
        "worker_memory_megabytes": round(Need.of(study).per_worker / 1e6),
    }
    print_record(estimate, format)


def _cost(study: "Study") -> "Pace | None":
    """From the cells that can be timed within the limit, if there are any."""
    from simlab.runner import pilot
    from simlab.runner.executors import open_executor
    from simlab.runner.local import OutOfTime

    seconds = _TIMING_SECONDS + (0 if study.runs_user_code else _COMPILING_SECONDS)
    note(f"Timing a few trials, for up to {seconds} s; --no-timing skips this.")
    timings = []
    try:
        with open_executor(study, workers=1, seconds=seconds) as executor:
            for timing in pilot.rehearse(study, executor):
                timings.append(timing)
    except OutOfTime:
        outcome = "the time is rough" if timings else "there is no estimate of the time"
        note(f"The trials did not finish in {seconds} s, so {outcome}.")
    return pilot.Pace.of(timings) if timings else None
