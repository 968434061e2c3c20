"""The small studies in which a rule or an estimator is tried, and what must hold in any of them."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.core.kinds import built_in
from simlab.science.numerics.arrays import Floats
from simlab.science.outputs.base import Column
from simlab.science.simulation import simulate
from simlab.spec.study import Study, prepare

TRIALS = range(4)
UNSEEDED = "a second run gives other values; take all randomness from the `rng` or streams given"
MODELS = (
    {"kind": built_in("model", "gaussian"), "features": 4, "bayes_error": 0.15, "test_points": 200},
    {"kind": built_in("model", "zipf"), "bins": 6, "bayes_error": 0.15},
)
SAMPLES = (
    {"n": 20},
    {"n": 12, "scheme": "stratified", "n0": 1},
    {"n": 12, "scheme": "stratified", "n0": 0},
)


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def accepted(specs: list[dict[str, Any]]) -> list[Study]:
    """The studies that the kinds accept. If they accept none, the first refusal is raised."""
    studies, refusals = [], []
    for spec in specs:
        try:
            studies.append(prepare(spec))
        except InputError as error:
            refusals.append(error)
    if not studies:
        raise refusals[0]
    return studies


@contextmanager
def naming(label: str, study: Study) -> Iterator[None]:
    """Say in which study a check failed."""
    try:
        yield
    except AssertionError as error:
        where = f"with the model `{study.cells[0].model.kind}` and the sample"
        raise AssertionError(f"`{label}`, {where} {study.experiment.sample}: {error}") from None


def results(cell: Cell, columns: list[Column], trials: range) -> Floats:
    """(columns, trials)"""
    values = np.empty((len(columns), len(trials)))
    for failure in simulate(cell, trials, dict(zip(columns, values, strict=True))):
        raise AssertionError(f"trial {failure.trial} failed:\n{failure.traceback}")
    return values


def check_reproducible(study: Study) -> None:
    """A trial's values must follow from the seed alone, so that a study can be divided at will."""
    (cell,), columns = study.cells, study.columns
    together = results(cell, columns, TRIALS)

    def agrees(values: Any) -> bool:
        return np.allclose(values, together, rtol=1e-6, atol=1e-9, equal_nan=True)

    batch = Batch(cell, TRIALS)
    before = batch.sample.features.copy(), batch.sample.labels.copy()
    for column in columns:
        if column.has_meaning(cell):
            column.value(batch)
    after = batch.sample.features, batch.sample.labels
    is_intact = all(map(partial(np.array_equal, equal_nan=True), before, after))
    require(is_intact, "it writes to the sample, which others share")
    require(agrees(results(cell, columns, TRIALS)), UNSEEDED)
    require(
        agrees(np.hstack([results(cell, columns, range(each, each + 1)) for each in TRIALS])),
        "a trial's values depend on the other trials of its batch",
    )
    require(
        agrees(np.vstack([results(cell, [column], TRIALS) for column in columns])),
        "its values depend on what else the study computes",
    )
    try:
        pickle.loads(cloudpickle.dumps(cell))
    except Exception as error:
        raise AssertionError(f"it cannot be sent to a worker: {error}") from None
