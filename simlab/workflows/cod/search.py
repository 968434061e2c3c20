"""Which columns of a table predict which: predictor sets ranked by their estimated CoD."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from simlab.errors import InputError
from simlab.progress import progress
from simlab.runner.executors import open_executor
from simlab.science.cod.packed import fastest_scorer
from simlab.science.cod.scoring import check_estimator, estimated_cods, most_bins, table_setting
from simlab.science.cod.search import Search, Tally
from simlab.science.estimators.base import Estimator
from simlab.spec.document import Origin, under
from simlab.tables.recipe import Transform
from simlab.tables.table import Discretize
from simlab.workflows.cod.table import Columns, read_columns

if TYPE_CHECKING:
    from distributed import Client

EstimatorSpec = str | Mapping[str, Any] | Estimator

_MOST_BINS = 2**12
_MOST_SIZE = 12
_MOST_ROWS = 10**6
_MOST_PERMUTATIONS = 10**7  # of all targets together
_MOST_STEPS = 10**14  # hours of one core


def cod(
    data: Any,
    target: str | None = None,
    *,
    size: int = 2,
    estimator: EstimatorSpec = "resub",
    top: int | None = None,
    permutations: int = 0,
    seed: int = 0,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    top_variance: int | None = None,
    discretize: Discretize | None = None,
    class0: object | None = None,
    classes: Sequence[object] | None = None,
    genes_in_rows: bool = False,
    sheet: str | None = None,
    labels: Any = None,
    positive: object | None = None,
    missing: Literal["drop"] | None = None,
    transform: Transform | None = None,
    no_header: bool = False,
    workers: int | None = None,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """Rank every set of `size` columns by how well the histogram rule predicts a target from it.

    Args:
        data: A path, a DataFrame, or a name such as `sklearn:breast_cancer`.
        target: The column to predict; by default each column in turn, from the others.
        size: Predictors in a set.
        estimator: The error estimator, as a spec would give it.
        top: Sets to keep for each target; by default 10, or 1 if every column is a target.
        permutations: Repeat the search on this many shuffles of the target, for a `p_value`.
        seed: Of the shuffles, and of the estimator's folds or resamples.
        features, exclude, top_variance, discretize, class0, classes, genes_in_rows, sheet, labels,
            positive, missing, transform, no_header:
            How to read the table, as in the `dataset` model.
        workers: Local workers; one a core by default.
        client: A dask client, to search on its cluster.

    Returns:
        A row a set, best first: `target`, `predictors` (a tuple of names), `cod`, `imp` and, with
        permutations, `p_value`. Its `attrs` hold the number of sets `searched`, the numbers of
        `targets` and `samples`, the `estimator`, and `notes` on how the table was read.
    """
    top = (1 if target is None else 10) if top is None else top
    size = _whole("size", size, 1, _MOST_SIZE)
    top = _whole("top", top, 1, 2**63 - 1)
    permutations = _whole("permutations", permutations, 0, _MOST_PERMUTATIONS)
    seed = _whole("seed", seed, 0, 2**63 - 1)
    columns = read_columns(
        data,
        None if target is None else str(target),
        discretize,
        features=[features] if isinstance(features, str) else features,
        exclude=[exclude] if isinstance(exclude, str) else exclude,
        top_variance=top_variance,
        class0=class0,
        classes=classes,
        genes_in_rows=genes_in_rows,
        sheet=sheet,
        labels=labels,
        positive=positive,
        missing=missing,
        transform=transform,
        no_header=no_header,
    )
    search = plan(columns, size, estimator, top, permutations, seed)
    ranked = _as_frame(columns, search, run_search(search, workers, client))
    ranked.attrs = {
        "searched": search.sets * len(search.targets),
        "targets": len(search.targets),
        "samples": len(columns.predictors.values),
        "estimator": search.scorer.estimator.label,
        "notes": columns.notes,
    }
    return ranked


def _whole(name: str, given: Any, least: int, most: int) -> int:
    if isinstance(given, bool) or not isinstance(given, Integral) or int(given) < least:
        raise InputError(f"{name}: must be a whole number, {least} or more, not {given!r}")
    if int(given) > most:
        raise InputError(f"{name}: {given:,} is past the limit of {most:,}")
    return int(given)


def checked_estimator(given: EstimatorSpec, n: int, bins: int) -> Estimator:
    """A bare kind takes the form that suits the sample, as under `estimators: all`."""
    with Origin(name="").explaining(), under("estimator"):
        estimator, setting = Estimator.parse(given), table_setting(n, bins)
        if isinstance(given, str):
            estimator = type(estimator).default_for(setting)
        check_estimator(estimator, setting)
    return estimator


def plan(
    columns: Columns, size: int, estimator: EstimatorSpec, top: int, permutations: int, seed: int
) -> Search:
    """The search, unless it is too large."""
    table = columns.predictors
    codes = np.ascontiguousarray(table.values.T, np.uint8)
    levels = np.array([len(each or ()) for each in table.levels], np.int32)
    if (bins := most_bins(levels, size)) > _MOST_BINS:
        raise InputError(
            f"size: {size} of these columns make up to {bins:,} combinations of levels, "
            f"past the limit of {_MOST_BINS:,}"
        )
    scorer = fastest_scorer(codes, levels, checked_estimator(estimator, codes.shape[1], bins), seed)
    search = Search(scorer, tuple(columns.targets.values()), size, top, permutations)
    if size > search.candidates:
        raise InputError(
            f"size: {size} is more than the {search.candidates} columns that can predict"
        )
    if (rows := min(top, search.sets) * len(search.targets)) > _MOST_ROWS:
        raise InputError(f"top: {rows:,} sets to list are past the limit of {_MOST_ROWS:,}")
    if (shuffles := permutations * len(search.targets)) > _MOST_PERMUTATIONS:
        raise InputError(f"permutations: {shuffles:,} are past the limit of {_MOST_PERMUTATIONS:,}")
    if search.steps > _MOST_STEPS:
        raise InputError(
            f"the search is too large: {search.sets * search.passes:.3g} sets to score by "
            f"`{scorer.estimator.label}`, about {search.steps / _MOST_STEPS:.2g} times the work "
            "allowed; choose fewer columns with `top_variance` or `features`, a smaller `size`, "
            "or fewer `permutations`"
        )
    return search


def run_search(search: Search, workers: int | None, client: "Client | None") -> Tally:
    tally, holds_lock = Tally(search), search.scorer.estimator.runs_user_code
    with (
        open_executor(search, workers=workers, client=client, processes=holds_lock) as executor,
        progress("cod", search.sets * search.passes, unit="sets") as advance,
    ):
        for findings in executor.map(Search.run, search.tasks()):
            tally.add(findings)
            advance(findings.scored)
    return tally


def _as_frame(columns: Columns, search: Search, tally: Tally) -> pd.DataFrame:
    names = np.array(columns.predictors.features, object)
    rows: dict[str, list[Any]] = defaultdict(list)
    for index, (name, (labels, _)) in enumerate(columns.targets.items()):
        ranking = tally.rankings[index]
        cods = estimated_cods(ranking.errors, labels)
        rows["target"] += [name] * len(cods)
        rows["predictors"] += map(tuple, names[ranking.sets])
        rows["cod"] += cods.tolist()
        rows["imp"] += (cods - search.scorer.highest_subset_cods(labels, ranking.sets)).tolist()
        if search.permutations:
            rows["p_value"] += tally.p_values(index).tolist()
    ranked = pd.DataFrame(rows)
    ranked[["cod", "imp"]] = ranked[["cod", "imp"]].round(12) + 0.0  # −0 + 0 is 0
    return ranked.sort_values("cod", ascending=False, kind="stable", ignore_index=True)


def edge_list(ranked: pd.DataFrame) -> pd.DataFrame:
    """What `cod` found as a directed graph, with a row from each predictor to its target.

    The edges of one set share its scores and its number, `set`, which counts the rows from 1.
    """
    numbered = ranked.assign(set=np.arange(1, len(ranked) + 1))
    edges = numbered.explode("predictors", ignore_index=True).rename(
        columns={"predictors": "source"}
    )
    first = ["source", "target", "set"]
    return edges[[*first, *edges.columns.drop(first)]]
