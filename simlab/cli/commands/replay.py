from collections.abc import Iterator
from typing import Annotated, Any

import typer

from simlab.cli.options import AtOption, Format, FormatOption, StoreArgument, parse_at
from simlab.cli.output import print_json, print_records
from simlab.cli.streams import print
from simlab.progress import note

GROUP = "Results"


def command(
    store: StoreArgument,
    at: AtOption = None,
    trial: Annotated[int, typer.Option(help="The trial's number, from 0.")] = 0,
    spec: Annotated[
        str | None, typer.Option(help="The study's spec, if it uses code of your own.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show one trial in full: its distribution, sample, classifiers and errors."""
    from simlab.runner.replay import replay

    shown = replay(store, parse_at(at), trial, spec)
    if format is Format.JSON:
        print_json(shown)
    elif format is not Format.TABLE:
        print_records([{"item": key, "value": value} for key, value in _leaves(shown)], format)
    else:
        if "errors" in shown and repr(shown["errors"]) == repr(shown["stored"]):
            del shown["stored"]
            note("The errors are those in the store, to the last bit.")
        _print_tree(shown)


def _branches(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else None


def _leaves(tree: dict[Any, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if (branches := _branches(value)) is None:
            yield f"{path}{key}", value
        else:
            yield from _leaves(branches, f"{path}{key}.")


def _print_tree(tree: dict[Any, Any], indent: str = "") -> None:
    import numpy as np

    for key, value in tree.items():
        if branches := _branches(value):
            print(f"{indent}{key}:")
            _print_tree(branches, f"{indent}  ")
        elif branches is None:
            with np.printoptions(precision=4, suppress=True, linewidth=88):
                text = f"{value:.6g}" if isinstance(value, float) else str(value).strip()
            below = f"\n{indent}  "
            print(
                f"{indent}{key}:{below if chr(10) in text else ' '}{text.replace(chr(10), below)}"
            )
