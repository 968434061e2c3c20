from simlab.cli.options import Format, FormatOption, StoreArgument
from simlab.cli.output import print_records
from simlab.errors import RunError
from simlab.progress import note

GROUP = "Run"


def command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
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
