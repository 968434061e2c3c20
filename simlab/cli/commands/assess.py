import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli import tables
from simlab.cli.options import Format, FormatOption
from simlab.cli.output import print_json, print_records, write_csv
from simlab.cli.streams import print
from simlab.errors import InputError
from simlab.progress import note

GROUP = "Your data"


def command(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A table, or a folder of count files.")
    ],
    label: Annotated[
        str, typer.Option("--label", metavar="COLUMN", help="The column of the classes.")
    ] = "label",
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The subject, if one has several samples.")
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
    c: Annotated[
        str | None,
        typer.Option("--c", metavar="P", help="The real share of class 0, or of each: a,b,c."),
    ] = None,
    level: Annotated[float, typer.Option(help="The probability of the intervals.")] = 0.95,
    seed: Annotated[int, typer.Option(help="Sets the folds and the resamples.")] = 0,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the report as one HTML page.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the held-out predictions as CSV.")
    ] = None,
    write_spec: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save a study of larger samples, for `solve`."),
    ] = None,
    format: FormatOption = Format.TABLE,
    labels: tables.LabelsOption = None,
    features: tables.FeaturesOption = None,
    exclude: tables.ExcludeOption = None,
    missing: Annotated[
        str | None, tables.reading("Drop rows with gaps, or impute.", "drop|impute")
    ] = None,
    transform: tables.TransformOption = None,
    top_variance: tables.TopVarianceOption = None,
    discretize: tables.DiscretizeOption = None,
    positive: tables.PositiveOption = None,
    class0: tables.Class0Option = None,
    classes: tables.ClassesOption = None,
    genes_in_rows: tables.GenesInRowsOption = False,
    no_header: tables.NoHeaderOption = False,
    sheet: tables.SheetOption = None,
) -> None:
    """Train a classifier on your table: how good is it, and how sure is that?"""
    from simlab.workflows.assessment.assess import assess

    report, predictions, write_spec = (
        each and each.expanduser() for each in (report, predictions, write_spec)
    )
    outputs = {"--report": report, "--predictions": predictions, "--write-spec": write_spec}
    tables.check_destinations(outputs, [data, labels, prior])
    if report:
        from simlab.reports.pages import page_path

        page_path(report)
    options: dict[str, Any] = {
        "groups": groups,
        "rule": rule,
        "prior": prior,
        "select": select,
        "screen": screen,
        "c": None if c is None else _shares(c),
        "level": level,
        "seed": seed,
        "labels": labels,
        "features": tables.names(features),
        "exclude": tables.names(exclude) or (),
        "missing": missing,
        "transform": transform,
        "top_variance": top_variance,
        "discretize": tables.levels(discretize),
        "positive": positive,
        "class0": class0,
        "classes": tables.classes(classes),
        "genes_in_rows": genes_in_rows,
        "no_header": no_header,
        "sheet": sheet,
    }
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            result = assess(data, label, **options)
    except InputError as error:
        raise InputError(tables.with_flags(str(error), (data, labels, prior))) from None
    for text in result.notes:
        note(text)
    if format is Format.JSON:
        print_json(result.to_dict())
    elif format is Format.CSV:
        low, high = result.interval
        print_records([row | {"low": low, "high": high} for row in result.records()], format)
    elif format.is_markup:
        from simlab.cli.summaries import print_markup
        from simlab.workflows.assessment.text import basis

        print_markup(result, format)
        note(f"\n{basis(result)}")
    else:
        print(result, flush=True)
    for warning in caught:
        note(f"warning: {tables.with_flags(str(warning.message))}")
    if predictions:
        with predictions.open("w", encoding="utf-8", newline="") as file:
            write_csv(result.predictions.to_dict("records"), file)
        note(f"Predictions: {predictions}")
    if report:
        from simlab.reports.assessment import write_assessment

        flagged = tuple(map(tables.with_flags, result.warnings))
        write_assessment(replace(result, warnings=flagged), report)
        note(f"Report: {report}")
    if write_spec:
        result.write_spec(write_spec)
        note(f"Next: simlab solve {write_spec} --axis n --metric rms --at-most 0.05")


def _shares(text: str) -> float | list[float]:
    try:
        shares = [float(each) for each in text.split(",")]
    except ValueError:
        raise InputError(f"--c: must be a number, or one for each class, not {text!r}") from None
    return shares if shares[1:] else shares[0]
