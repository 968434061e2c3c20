from simlab.cli.options import Format, FormatOption, StoreArgument
from simlab.cli.output import print_record
from simlab.progress import note

GROUP = "Run"


def command(store: StoreArgument, format: FormatOption = Format.TABLE) -> None:
    """How much of its study a store holds."""
    from simlab.store.inspection import name_some
    from simlab.store.status import status

    found = status(store)
    faults = found.pop("faults")
    print_record(found, format)
    if faults:
        note(f"\n{name_some(faults)}. Run the study again to mend the store.")
