"""One stored trial, in full."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from simlab.analysis.labels import positions
from simlab.errors import InputError, listed
from simlab.progress import note
from simlab.runner.auditing import agree
from simlab.runner.native_threads import single_threaded_blas
from simlab.science.batch import Batch
from simlab.science.core.faults import FitError
from simlab.science.simulation import simulate
from simlab.spec.document import Origin
from simlab.spec.experiment import Experiment
from simlab.spec.loading import Spec
from simlab.spec.plugins import names_user_code
from simlab.spec.study import Study, prepare
from simlab.store.location import StorePath, locate
from simlab.store.matching import check_extends, has_shape_of
from simlab.store.metadata import FAILURES
from simlab.store.reading import CheckedFiles, Result
from simlab.store.store import Arrays, Store


def stored_study(store: Store, spec: Spec | None = None) -> Study:
    """The study that made a store. Code that a store names is run only from a `spec` given here."""
    if spec is None:
        spec = _trusted(_with_numeric_labels(store), store.location, Path(store.record["folder"]))
    study = prepare(spec, is_stored=True)
    check_extends(store, study, advice="Pass the spec that made it.")
    if not has_shape_of(store, study):
        raise InputError(f"{store.location}: the spec has other cells or outputs than the store")
    return study


def study_of(result: Result, spec: Spec | None = None) -> Study:
    """The study of a store, or of a selection that has kept its attributes."""
    if not isinstance(result, xr.Dataset):
        return stored_study(Store(locate(result)), spec)
    if spec is None and "spec" not in result.attrs:
        raise InputError("the selection has lost its `spec` attribute; pass the spec")
    spec = spec or _trusted(json.loads(result.attrs["spec"]), "the result", Path.cwd())
    return prepare(spec, is_stored=True)


def _trusted(stored: dict[str, Any], where: object, folder: Path) -> Experiment:
    if names_user_code(stored):
        raise InputError(
            f"{where}: its study uses code that is not simlab's, and a store is never "
            "trusted to name that; pass the spec with --spec (in Python, spec=)"
        )
    origin = Origin(f"the spec in {where}", folder)
    with origin.explaining():
        experiment = Experiment.model_validate(stored)
    experiment._origin = origin
    return experiment


def _with_numeric_labels(store: Store) -> dict[str, Any]:
    """JSON has turned the labels of a labelled axis into text."""
    spec = deepcopy(store.spec)
    for name, values in spec["sweep"].items():
        if isinstance(values, dict):
            spec["sweep"][name] = dict(zip(store.layout.axes[name], values.values(), strict=True))
    return spec


def replay(
    store: StorePath, at: Mapping[str, Any] | None = None, trial: int = 0, spec: Spec | None = None
) -> dict[str, Any]:
    """Run one trial again: its distribution, sample, classifiers and errors.

    `stored` has the store's own errors, and `failures` the tracebacks that it kept. A study that
    uses your own code needs its `spec` for the rest.
    """
    opened = Store(locate(store))
    layout = opened.layout
    cell = cell_at(layout.axes, at or {})
    if not 0 <= trial < layout.length:
        raise InputError(f"trial {trial} is not in the store, which has 0 to {layout.length - 1}")
    files, block = CheckedFiles(opened), layout.block_at((*cell, trial))
    for name in opened.array_names:
        files.read(layout.chunk_key(name, block))  # raises if it is lost or damaged
    index = (*cell, ..., trial)
    is_done = bool(opened.read("done", index))
    stored = {name: opened.read(name, index) for name in layout.outputs.variables}
    failures = json.loads(str(opened.read(FAILURES, index)) or "{}")
    shown: dict[str, Any] = {
        "at": {axis: layout.axes[axis][i] for axis, i in zip(layout.axes, cell, strict=True)},
        "trial": trial,
        "done": is_done,
    }
    try:
        study = stored_study(opened, spec)
    except InputError as error:
        if spec is not None:
            raise
        note(f"Showing only what is stored. {error}")
    else:
        with single_threaded_blas():
            number = int(np.ravel_multi_index(cell, layout.shape))
            parts, values = _run_again(opened, study, number, trial)
        shown |= parts | {"errors": _by_label(opened, values)}
        if is_done:
            _note_differences(opened, stored, values)
    return shown | {"stored": _by_label(opened, stored), "failures": failures}


def cell_at(axes: Mapping[str, tuple[Any, ...]], at: Mapping[str, Any]) -> tuple[int, ...]:
    chosen = positions(axes, at)
    if open_axes := [axis for axis in axes if axis not in chosen and len(axes[axis]) > 1]:
        example = ",".join(f"{axis}={axes[axis][chosen.get(axis, 0)]}" for axis in axes)
        raise InputError(f"choose a value of {' and '.join(open_axes)}, as in --at {example}")
    return tuple(chosen.get(axis, 0) for axis in axes)


def _run_again(store: Store, study: Study, cell: int, trial: int) -> tuple[dict[str, Any], Arrays]:
    outputs, trials = store.layout.outputs, range(trial, trial + 1)
    values = {name: np.empty((*outputs.shape(name), 1), np.float32) for name in outputs.variables}
    columns = {column: values[column.variable][column.position] for column in study.columns}
    simulate(study.cells[cell], trials, columns)
    batch = Batch(study.cells[cell], trials)
    shown: dict[str, Any] = {}
    # What a user's code cannot produce is left out; `failures` says why.
    tolerated = (Exception,) if study.runs_user_code else (FitError,)
    with suppress(*tolerated):
        shown = {"distribution": batch.truth.describe(), "sample": batch.sample.describe()}
    shown["classifiers"] = {}
    for index, label in enumerate(study.rules):
        with suppress(*tolerated):
            shown["classifiers"][label] = batch.trained(index).classifiers.describe()
    return shown, {name: each[..., 0] for name, each in values.items()}


def _note_differences(store: Store, stored: Arrays, values: Arrays) -> None:
    outputs = store.layout.outputs
    same = {variable: agree(stored[variable], values[variable]) for variable in values}
    if names := sorted(x for x in outputs.names() if not same[x[0]][outputs.position(x)]):
        note(
            f"This run does not give the stored {listed([' / '.join(name) for name in names])}, "
            f"which simlab {store.software.release} computed. Only `stored` and `failures` are "
            "the store's; the rest is computed now."
        )


def _by_label(store: Store, values: Mapping[str, Any]) -> dict[str, Any]:
    outputs = store.layout.outputs

    def nest(array: Any, dims: tuple[str, ...]) -> Any:
        if not dims:
            return float(array)
        labels = outputs.labels(dims[0])
        return {label: nest(part, dims[1:]) for label, part in zip(labels, array, strict=True)}

    return {name: nest(array, outputs.dims(name)) for name, array in values.items()}
