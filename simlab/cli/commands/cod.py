from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli import tables
from simlab.cli.options import Format, FormatOption, SchedulerOption, WorkersOption
from simlab.cli.output import print_records, write_csv
from simlab.progress import note

GROUP = "Your data"


def command(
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
    labels: tables.LabelsOption = None,
    features: tables.FeaturesOption = None,
    exclude: tables.ExcludeOption = None,
    missing: Annotated[str | None, tables.reading("Drop the rows that have gaps.", "drop")] = None,
    transform: tables.TransformOption = None,
    top_variance: tables.TopVarianceOption = None,
    discretize: tables.DiscretizeOption = None,
    positive: tables.PositiveOption = None,
    class0: tables.Class0Option = None,
    classes: tables.ClassesOption = None,
    genes_in_rows: tables.GenesInRowsOption = False,
    no_header: tables.NoHeaderOption = False,
    sheet: tables.SheetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Rank the sets of columns that predict a target, by coefficient of determination."""
    edges = edges and edges.expanduser()
    tables.check_destinations({"--edges": edges}, [data, labels])

    from simlab.runner.cluster import connect
    from simlab.spec.document import parse_yaml
    from simlab.workflows.cod.search import cod, edge_list

    reading: dict[str, Any] = {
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
            **reading,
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
