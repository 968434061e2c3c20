from simlab.cli.options import Format, FormatOption, StoreArgument
from simlab.cli.output import print_records
from simlab.errors import RunError
from simlab.progress import note

GROUP = "Run"


def command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
    """Find damaged and missing chunks, and mark them for the next run to compute again."""
    from simlab.store.location import locate
    from simlab.store.store import Store
    from simlab.store.verifying import verify

    location = Store(locate(store)).location
    with location.locked():
        faults = verify(Store(location, read_only=False))
    print_records([fault._asdict() for fault in faults], format)
    if faults:
        raise RunError(
            f"{location}: chunks at fault: {len(faults)}. Run the study again to mend it"
        )
    note(f"{location}: every chunk is sound.")
