from simlab.cli.options import (
    AcrossOption,
    AtOption,
    Format,
    FormatOption,
    MeasureOption,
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
    measure: MeasureOption = None,
    metric: MetricsOption = None,
    across: AcrossOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Every metric of a store, with its Monte Carlo standard error."""
    from simlab.analysis.labels import select
    from simlab.analysis.measures import measures_in, name_of
    from simlab.analysis.summary import summarize
    from simlab.cli.summaries import print_summary
    from simlab.runner.cluster import connect
    from simlab.store.location import locate
    from simlab.store.reading import as_dataset
    from simlab.store.status import stopped_at_precision
    from simlab.store.store import Store
    from simlab.variables import ERROR

    check_across(across, format)
    result, chosen = as_dataset(store), parse_at(at)
    with connect(scheduler) as client:
        summary = summarize(select(result, chosen), measure, client=client)
    print_summary(
        summary,
        format,
        metric or (),
        across=across,
        at={dim: chosen[dim] for dim in chosen if dim in summary.dims},
    )
    if format is Format.TABLE and name_of(summary) == ERROR and (others := measures_in(result)):
        note(f"\nThis is the error rate. --measure gives the others: {', '.join(others)}.")
    done, room = int(summary.trials.sum()), summary.trials.size * result.sizes["trial"]
    if done < room and not stopped_at_precision(Store(locate(store))):
        note(f"\nThe store is partial: {done:,} of {room:,} trials ({done / room:.1%}) are there.")
    for approximation in summary.attrs.get("approximations", "").splitlines():
        note(f"\n{approximation}")
