"""What the commands that read a user's table share."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.errors import InputError

_KEYS = (
    "class0|classes|discretize|exclude|features|genes_in_rows|groups|labels|label|level|missing"
    "|no_header|positive|prior|rule|screen|select|sheet|top_variance|transform"
)


def reading(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the table")


LabelsOption = Annotated[
    str | None, reading("A sample sheet or a CLS file with the classes.", "FILE", "--labels")
]
FeaturesOption = Annotated[str | None, reading("Use only these columns.", "a,b")]
ExcludeOption = Annotated[str | None, reading("Leave these columns out.", "a,b")]
TransformOption = Annotated[
    str | None, reading("Take logarithms of intensities or of counts.", "log2|log_cpm")
]
TopVarianceOption = Annotated[int | None, reading("Keep the K features of highest variance.", "K")]
DiscretizeOption = Annotated[
    str | None, reading("Split numbers at the median or the tertiles.", "2|3|distinct")
]
Class0Option = Annotated[str | None, reading("Class 0; by default the first in order.", "LABEL")]
PositiveOption = Annotated[str | None, reading("Class 1, the positive one.", "LABEL")]
ClassesOption = Annotated[
    str | None, reading("Keep only the samples with these labels.", "a,b|all")
]
GenesInRowsOption = Annotated[bool, reading("Each column is a sample.", None, "--genes-in-rows")]
NoHeaderOption = Annotated[bool, reading("Name the columns 1, 2, ….", None, "--no-header")]
SheetOption = Annotated[str | None, reading("The sheet of a workbook.", "NAME")]


def names(text: str | None) -> list[str] | None:
    """Separated by commas; a name that has one goes in double quotes."""
    return None if text is None else next(csv.reader([text], skipinitialspace=True), [])


def classes(text: str | None) -> Any:
    return text if text == "all" else names(text)


def levels(discretize: str | None) -> Any:
    return int(discretize) if discretize and discretize.isdecimal() else discretize


def check_destinations(outputs: Mapping[str, Path | None], inputs: Iterable[str | None]) -> None:
    """Before the work, which may be long."""
    taken = {Path(each).expanduser().resolve(): "an input" for each in inputs if each}
    for option, path in outputs.items():
        if path is None:
            continue
        for other, role in taken.items():
            if path.resolve() == other or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise InputError(f"{option}: {path} is {role}; name another file")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{option} {path}: must name a file in a folder that exists")
        taken[path.resolve()] = f"also the file of {option}"


def with_flags(message: str, files: Iterable[str | Path | None] = ()) -> str:
    """Messages name Python's arguments, which on the command line are options.

    A message may also begin with one of the `files`, whose name may be like an argument's.
    """
    leading, quoted = rf"^({_KEYS}|c)(?:\[\d+\]|\.kind)?(?=[:.])", rf"`({_KEYS})`"
    if re.match(r"prior: |rule[.:]|.*\.(ya?ml|json)(, line \d+)?: ", message):
        leading, quoted = r"^(prior|rule)(?:\.kind)?", ""  # the rest speaks of the keys of a block
    if any(message.startswith(str(Path(each))) for each in files if each and Path(each).suffix):
        leading = ""
    argument = "|".join(filter(None, (leading, quoted)))
    return re.sub(argument, _as_flag, message) if argument else message


def _as_flag(found: re.Match[str]) -> str:
    return "--" + found[found.lastindex or 0].replace("_", "-")
