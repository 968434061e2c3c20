"""Commands that read a user's table."""

import csv
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.options import Format, FormatOption, SchedulerOption, WorkersOption
from simlab.cli.output import print_json, print_records, write_csv
from simlab.cli.streams import print
from simlab.errors import InputError
from simlab.progress import note

GROUP = "Your data"

_READING = (
    "class0|classes|discretize|exclude|features|genes_in_rows|labels|missing|no_header|positive"
    "|sheet|top_variance|transform"
)
_OF_ASSESS = "categorical|censored|count_column|gap_codes"
_OF_THE_RULE = "compare|prior|rule|screen|select"
_KEYS = f"{_READING}|{_OF_ASSESS}|{_OF_THE_RULE}|groups|label|level|test|test_labels"

_WORDS = (("classes", "all"), ("gap_codes", "none"))


def reading(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the table")


LabelsOption = Annotated[
    str | None, reading("A sample sheet or a CLS file with the classes.", "FILE", "--labels")
]
FeaturesOption = Annotated[str | None, reading("Use only these columns.", "a,b")]
ExcludeOption = Annotated[str | None, reading("Leave these columns out.", "a,b")]
TransformOption = Annotated[
    str | None, reading("Take logarithms of intensities or of counts.", "log2|log_cpm|none")
]
TopVarianceOption = Annotated[int | None, reading("Keep the K features of highest variance.", "K")]
DiscretizeOption = Annotated[
    str | None, reading("Split numbers at the median or the tertiles.", "2|3|distinct")
]
Class0Option = Annotated[str | None, reading("Class 0, the negative one.", "LABEL")]
PositiveOption = Annotated[str | None, reading("Class 1, the positive one.", "LABEL")]
ClassesOption = Annotated[
    str | None, reading("Keep only the samples with these labels.", "a,b|all")
]
GenesInRowsOption = Annotated[bool, reading("Each column is a sample.", None, "--genes-in-rows")]
NoHeaderOption = Annotated[bool, reading("Name the columns 1, 2, ….", None, "--no-header")]
SheetOption = Annotated[
    str | None, reading("The sheet of a workbook, or an object in a file.", "NAME")
]


def _how_to_read(given: Mapping[str, Any]) -> dict[str, Any]:
    """The reader's arguments, from the options of a command."""
    options = {key: given[key] for key in f"{_READING}|{_OF_ASSESS}".split("|") if key in given}
    for key in options.keys() & {"features", "exclude", "classes", "categorical", "gap_codes"}:
        if given[key] is not None and (key, given[key]) not in _WORDS:
            # Names are separated by commas; one that has a comma goes in double quotes.
            options[key] = next(csv.reader([given[key]], skipinitialspace=True), [])
    if (given["discretize"] or "").isdecimal():
        options["discretize"] = int(given["discretize"])
    return {key: value for key, value in options.items() if value is not None}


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
    if re.match(r"prior: |(rule|compare)[.:]|.*\.(ya?ml|json)(, line \d+)?: ", message):
        leading, quoted = (
            r"^(prior|rule|compare)(?:\.kind)?",
            "",
        )  # the rest speaks of the keys of a block
    if any(message.startswith(str(Path(each))) for each in files if each and Path(each).suffix):
        leading = ""
    argument = "|".join(filter(None, (leading, quoted)))
    return re.sub(argument, _as_flag, message) if argument else message


def _as_flag(found: re.Match[str]) -> str:
    return "--" + found[found.lastindex or 0].replace("_", "-")


def assess_command(
    context: typer.Context,
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A table, or a folder of count files.")
    ],
    label: Annotated[
        str, typer.Option("--label", metavar="COLUMN", help="The column of the classes.")
    ] = "label",
    groups: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|none", help="Each sample's subject; by default it is sought."),
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="R", help="A rule of `simlab list`; by default a shrunken `lda`."),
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
    compare: Annotated[
        str | None, typer.Option(metavar="R", help="Test the difference from this rule.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also judge the classifier on this table.")
    ] = None,
    test_labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="Its sample sheet, if not that of --labels.")
    ] = None,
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
    labels: LabelsOption = None,
    features: FeaturesOption = None,
    exclude: ExcludeOption = None,
    missing: Annotated[
        str | None, reading("Drop rows with gaps, or impute.", "drop|impute")
    ] = None,
    gap_codes: Annotated[
        str | None, reading("Values that stand for a gap, such as 999 or age=99.", "a,b|none")
    ] = None,
    censored: Annotated[str | None, reading("Read <9 as 9, or as 4.5.", "limit|half")] = None,
    categorical: Annotated[
        str | None, reading("Columns whose numbers are codes of categories.", "a,b")
    ] = None,
    count_column: Annotated[
        str | None, reading("The column to read from each file of a folder.", "NAME")
    ] = None,
    transform: TransformOption = None,
    top_variance: TopVarianceOption = None,
    discretize: DiscretizeOption = None,
    positive: PositiveOption = None,
    class0: Class0Option = None,
    classes: ClassesOption = None,
    genes_in_rows: GenesInRowsOption = False,
    no_header: NoHeaderOption = False,
    sheet: SheetOption = None,
) -> None:
    """Train a classifier on your table: how good is it, and how sure is that?"""
    from simlab.workflows.assessment.assess import assess

    report, predictions, write_spec = (
        each and each.expanduser() for each in (report, predictions, write_spec)
    )
    outputs = {"--report": report, "--predictions": predictions, "--write-spec": write_spec}
    inputs = data, labels, prior, test, test_labels
    check_destinations(outputs, inputs)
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
        "compare": compare,
        "test": test,
        "test_labels": test_labels,
    }
    try:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            result = assess(data, label, **options, **_how_to_read(context.params))
    except InputError as error:
        raise InputError(with_flags(str(error), inputs)) from None
    flagged = replace(
        result,
        notes=tuple(map(with_flags, result.notes)),
        warnings=tuple(map(with_flags, result.warnings)),
    )
    for text in flagged.notes:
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
        note(f"warning: {with_flags(str(warning.message))}")
    if predictions:
        with predictions.open("w", encoding="utf-8", newline="") as file:
            write_csv(result.predictions.to_dict("records"), file)
        note(f"Predictions: {predictions}")
    if report:
        from simlab.reports.assessment import write_assessment

        write_assessment(flagged, report, result.methods)
        note(f"Report: {report}")
    if write_spec:
        try:
            result.write_spec(write_spec)
        except InputError as error:
            raise InputError(f"--write-spec: {with_flags(str(error))}") from None
        note(f"Next: simlab solve {write_spec} --axis n --metric rms --at-most 0.05")


def _shares(text: str) -> float | list[float]:
    try:
        shares = [float(each) for each in text.split(",")]
    except ValueError:
        raise InputError(f"--c: must be a number, or one for each class, not {text!r}") from None
    return shares if shares[1:] else shares[0]


def cod_command(
    context: typer.Context,
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A table, or a folder of count files.")
    ],
    target: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column to predict; each in turn by default."),
    ] = None,
    size: Annotated[int, typer.Option(metavar="K", help="Predictors in a set.")] = 2,
    estimator: Annotated[
        str, typer.Option(metavar="E", help="A kind, or a block such as '{kind: cv, folds: 5}'.")
    ] = "resub",
    top: Annotated[
        int | None,
        typer.Option(metavar="N", help="Sets to list a target: 10, or 1 without `--target`."),
    ] = None,
    permutations: Annotated[
        int, typer.Option(metavar="B", help="Search this many shuffles too, for p-values.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="Of the shuffles, folds and resamples.")] = 0,
    edges: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the sets as a CSV edge list.")
    ] = None,
    labels: LabelsOption = None,
    features: FeaturesOption = None,
    exclude: ExcludeOption = None,
    missing: Annotated[str | None, reading("Drop the rows that have gaps.", "drop")] = None,
    transform: TransformOption = None,
    top_variance: TopVarianceOption = None,
    discretize: DiscretizeOption = None,
    positive: PositiveOption = None,
    class0: Class0Option = None,
    classes: ClassesOption = None,
    genes_in_rows: GenesInRowsOption = False,
    no_header: NoHeaderOption = False,
    sheet: SheetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank the sets of columns that predict a target, by coefficient of determination."""
    edges = edges and edges.expanduser()
    check_destinations({"--edges": edges}, [data, labels])

    from simlab.runner.cluster import connect
    from simlab.spec.document import parse_yaml
    from simlab.workflows.cod.search import cod, edge_list

    with connect(scheduler) as client:
        ranked = cod(
            data,
            target,
            size=size,
            estimator=parse_yaml(estimator, "--estimator")[0],
            top=top,
            permutations=permutations,
            seed=seed,
            workers=workers,
            client=client,
            **_how_to_read(context.params),
        )
    about, ranked.attrs = ranked.attrs, {}
    for line in about["notes"]:
        note(line)
    print_records([_shown(row, format) for row in ranked.to_dict("records")], format)
    targets = f" for {about['targets']:,} targets" if about["targets"] > 1 else ""
    note(
        f"\nSearched {about['searched']:,} sets of {size}{targets}, "
        f"by `{about['estimator']}` on {about['samples']:,} samples."
    )
    if permutations:
        each = " They do not allow for the number of targets." if targets else ""
        note(f"The p-values compare with the best set in each of {permutations:,} shuffles.{each}")
    elif about["searched"] > 1:
        note("The best of many sets flatters; `--permutations 999` tests it against chance.")
    if edges is not None:
        with edges.open("w", encoding="utf-8", newline="") as file:
            write_csv(edge_list(ranked).to_dict("records"), file)
        note(f"Edges: {edges}")
        if padded := int((ranked.imp <= 0).sum()):
            note(f"{padded:,} of the sets have no edges, since fewer predictors do as well.")


def _shown(row: dict[str, Any], format: Format) -> dict[str, Any]:
    if format is Format.TABLE:
        return {**row, "predictors": ", ".join(row["predictors"])}
    if format is Format.CSV:  # a name may hold any separator, so each has its own column
        names = {f"predictor{i}": name for i, name in enumerate(row.pop("predictors"), 1)}
        return {"target": row.pop("target"), **names, **row}
    return row
