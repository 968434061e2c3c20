import re
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.options import Format, FormatOption
from simlab.cli.output import print_json, print_records
from simlab.errors import InputError
from simlab.progress import note

GROUP = "Your data"

_KEYS = "class0|classes|discretize|exclude|features|genes_in_rows|label|level|prior|rule|screen"
_KEYS += "|select|sheet|top_variance"


def _table_option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the table")


def command(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A CSV, Excel or Parquet table, a row a sample.")
    ],
    label: Annotated[
        str, typer.Option("--label", metavar="COLUMN", help="The column of the two classes.")
    ] = "label",
    features: Annotated[
        str | None, typer.Option(metavar="a,b", help="The feature columns; by default, all.")
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="R", help="A rule of `simlab list`; by default `histogram` or `lda`."),
    ] = None,
    prior: Annotated[
        str | None, typer.Option(metavar="FILE", help="A file of one prior block, or `calibrated`.")
    ] = None,
    select: Annotated[
        int | None, typer.Option(metavar="K", help="Keep the K best features, by a t test.")
    ] = None,
    screen: Annotated[
        bool, typer.Option("--screen", help="Use only features that pass a Shapiro-Wilk test.")
    ] = False,
    discretize: Annotated[
        str | None, typer.Option(metavar="2|3|distinct", help="Split each feature into levels.")
    ] = None,
    c: Annotated[
        float | None,
        typer.Option("--c", metavar="P", help="The real share of class 0, if you set class sizes."),
    ] = None,
    level: Annotated[float, typer.Option(help="The probability of the intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(help="Sets the folds and the resamples.")] = 0,
    write_spec: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save a study of larger samples, for `solve`."),
    ] = None,
    format: FormatOption = Format.TABLE,
    exclude: Annotated[str | None, _table_option("Columns that are not features.", "a,b")] = None,
    top_variance: Annotated[
        int | None, _table_option("Keep the K features of highest variance.", "K")
    ] = None,
    class0: Annotated[
        str | None, _table_option("The label of class 0; by default the first in order.", "LABEL")
    ] = None,
    classes: Annotated[str | None, _table_option("Keep only these two labels.", "a,b")] = None,
    genes_in_rows: Annotated[
        bool, _table_option("Each column is a sample.", None, "--genes-in-rows")
    ] = False,
    sheet: Annotated[str | None, _table_option("The sheet of a workbook.", "NAME")] = None,
) -> None:
    """Train a classifier on your table: how good is it, and how sure is that?"""
    from simlab.workflows.assessment.assess import assess

    if write_spec and write_spec.resolve() in {
        Path(each).resolve() for each in (data, prior or "")
    }:
        raise InputError(f"--write-spec: {write_spec} is an input; choose another name")
    levels: Any = int(discretize) if discretize and discretize.isdecimal() else discretize
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            result = assess(
                data,
                label,
                features=_names(features),
                rule=rule,
                prior=prior,
                select=select,
                screen=screen,
                discretize=levels,
                c=c,
                level=level,
                seed=seed,
                exclude=_names(exclude) or (),
                top_variance=top_variance,
                class0=class0,
                classes=_names(classes),
                genes_in_rows=genes_in_rows,
                sheet=sheet,
            )
    except InputError as error:
        raise InputError(_with_flags(str(error))) from None
    if write_spec:
        result.write_spec(write_spec)
    for text in result.notes:
        note(text)
    if format is Format.JSON:
        print_json(result.to_dict())
    elif format is Format.CSV:
        low, high = result.interval
        print_records([row | {"low": low, "high": high} for row in result.records()], format)
    else:
        print(result, flush=True)
    for warning in caught:
        note(f"warning: {_with_flags(str(warning.message))}")
    if write_spec:
        note(f"Next: simlab solve {write_spec} --axis n --metric rms --at-most 0.05")


def _names(text: str | None) -> list[str] | None:
    """A name that has a comma goes in double quotes."""
    import csv

    return None if text is None else next(csv.reader([text], skipinitialspace=True), [])


def _with_flags(message: str) -> str:
    """Messages name Python's arguments, which here are options."""
    argument = rf"^({_KEYS}|c)(?:\[\d+\]|\.kind)?(?=[:.])|`({_KEYS})`"
    if re.match(r"prior: |rule[.:]|.*\.(ya?ml|json)(, line \d+)?: ", message):
        argument = r"^(prior|rule)(?:\.kind)?"  # the rest speaks of the keys of a block
    return re.sub(argument, lambda m: "--" + m[m.lastindex or 0].replace("_", "-"), message)
