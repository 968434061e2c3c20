from typing import Annotated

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

GROUP = "Run"


def command(
    spec: SpecArgument,
    out: Annotated[
        str | None, typer.Option(metavar="STORE", help="Where the store would be written.")
    ] = None,
    trials: TrialsOption = None,
    set: SetOption = None,
    workers: WorkersOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Validate a spec, and estimate its time and disk from a few trials."""
    from simlab.runner import pilot
    from simlab.runner.executors import local_workers, open_executor
    from simlab.runner.plan import check_room
    from simlab.runner.precision import checkpoints
    from simlab.runner.run import default_store
    from simlab.spec.study import prepare
    from simlab.store.layout import Outputs
    from simlab.store.location import locate

    study = prepare(spec, settings=set or (), trials=trials)
    cells, each, workers = len(study.cells), study.experiment.trials, local_workers(workers)
    location = locate(default_store(study) if out is None else out)
    if location.is_empty():
        check_room(study, location, cells * next(checkpoints(study.experiment)))
    with open_executor(study, workers=1) as executor:
        cost = pilot.measure(study, executor)
    estimate = {
        "name": study.experiment.name,
        "axes": ", ".join(f"{axis} ({len(labels)})" for axis, labels in study.axes.items()),
        "rules": ", ".join(study.rules),
        "estimators": ", ".join(study.estimators),
        "cells": cells,
        "trials_per_cell": each,
        "total_trials": cells * each,
        "disk_megabytes": round(cells * each * Outputs.of(study).bytes_per_trial / 1e6, 1),
        "workers": workers,
        "estimated_seconds": round(cost.seconds(cells, each) / workers, 1),
    }
    print_record(estimate, format)
