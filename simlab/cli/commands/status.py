from simlab.cli.options import Format, FormatOption, StoreArgument
from simlab.cli.output import print_record
from simlab.progress import note

GROUP = "Run"


def command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
    """How much of its study a store holds."""
    from simlab.store.inspection import inspect, name_some
    from simlab.store.location import locate
    from simlab.store.status import stopped_at_precision, trials_done
    from simlab.store.store import Store

    opened = Store(locate(store))
    findings = inspect(opened)
    counts = trials_done(opened, findings)
    done = int(counts.sum())
    stopped = stopped_at_precision(opened) and not findings.broken
    planned = done if stopped else counts.size * opened.layout.length
    is_finished = stopped or (done == planned and not opened.spec["precision"])
    status = {
        "name": opened.spec["name"],
        "state": "complete" if is_finished and not findings.faults else "partial",
        "cells": counts.size,
        "trials_done": done,
        "trials_planned": planned,
        "percent_done": 1000 * done // planned / 10,
        "fewest_in_a_cell": int(counts.min()),
        "most_in_a_cell": int(counts.max()),
    }
    print_record(status, format)
    if findings.faults:
        note(f"\n{name_some(findings.faults)}. Run the study again to mend the store.")
