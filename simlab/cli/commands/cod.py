import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.options import Format, FormatOption, SchedulerOption, WorkersOption
from simlab.cli.output import print_records, write_csv
from simlab.errors import InputError
from simlab.progress import note

GROUP = "Your data"


def _reading(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the table")


def command(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A CSV, Excel or Parquet table.")],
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
    features: Annotated[str | None, _reading("Use only these columns.", "a,b")] = None,
    exclude: Annotated[str | None, _reading("Leave these columns out.", "a,b")] = None,
    top_variance: Annotated[int | None, _reading("Keep the N most variable columns.", "N")] = None,
    discretize: Annotated[
        str | None, _reading("Split numbers at the median or the tertiles.", "2|3|distinct")
    ] = None,
    class0: Annotated[str | None, _reading("The target's class 0.", "LABEL")] = None,
    classes: Annotated[str | None, _reading("Keep the samples with these labels.", "a,b")] = None,
    genes_in_rows: Annotated[
        bool, _reading("Each column is a sample.", None, "--genes-in-rows")
    ] = False,
    sheet: Annotated[str | None, _reading("The sheet of a workbook.", "NAME")] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank the sets of columns that predict a target, by coefficient of determination."""
    if edges is not None:
        _check_destination(edges := edges.expanduser(), Path(data).expanduser())

    from simlab.runner.cluster import connect
    from simlab.spec.document import parse_yaml
    from simlab.workflows.cod.search import cod, edge_list

    levels: Any = int(discretize) if discretize in ("2", "3") else discretize
    with connect(scheduler) as client:
        ranked = cod(
            data,
            target,
            size=size,
            estimator=parse_yaml(estimator, "--estimator")[0],
            top=top,
            permutations=permutations,
            seed=seed,
            features=_names(features),
            exclude=_names(exclude) or (),
            top_variance=top_variance,
            discretize=levels,
            class0=class0,
            classes=_names(classes),
            genes_in_rows=genes_in_rows,
            sheet=sheet,
            workers=workers,
            client=client,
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
        if size > 1 and (padded := int((ranked.imp <= 0).sum())):
            note(
                f"In {padded:,} of the sets `imp` is 0 or less: a subset predicts as well, "
                "so some of their edges are arbitrary."
            )


def _check_destination(edges: Path, data: Path) -> None:
    """Before the search, which may be long."""
    if edges.is_dir() or not edges.parent.is_dir():
        raise InputError(f"--edges {edges}: must name a file in a folder that exists")
    if edges.exists() and data.exists() and edges.samefile(data):
        raise InputError(f"--edges {edges}: is the table itself; name another file")


def _names(text: str | None) -> list[str] | None:
    """Separated by commas; a name that has one goes in double quotes."""
    return None if text is None else next(csv.reader([text], skipinitialspace=True))


def _shown(row: dict[str, Any], format: Format) -> dict[str, Any]:
    if format is Format.TABLE:
        return {**row, "predictors": ", ".join(row["predictors"])}
    if format is Format.CSV:  # a name may hold any separator, so each has its own column
        names = {f"predictor{i}": name for i, name in enumerate(row.pop("predictors"), 1)}
        return {"target": row.pop("target"), **names, **row}
    return row
