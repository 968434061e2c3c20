"""Where one trial's classifiers say class 1, in two dimensions."""

from typing import NamedTuple

import numpy as np

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.cell import Cell
from simlab.science.core.sampling import Labels, Sampling
from simlab.science.models.wrapper import source_of
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams

_SIDE = 300
_STAND_IN_SAMPLES = 150


class Regions(NamedTuple):
    x: Floats
    y: Floats
    called: dict[str, Labels]
    """For each rule, (y, x)."""
    points: Floats
    """(n, 2): the sample or, where it is empty, points drawn from the model."""
    labels: Labels


def decision_regions(cell: Cell, trial: int) -> Regions:
    space = cell.setting.space
    if space.discrete or space.size != 2:
        found = "discrete" if space.discrete else space.size
        raise InputError(f"boundaries need two continuous features, but the model's are {found}")
    if trial < 0:
        raise InputError(f"trial must be at least 0, not {trial}")
    batch = Batch(cell, range(trial, trial + 1))
    sample = batch.sample
    if not sample.n:
        streams = (Streams.at(name, np.arange(_STAND_IN_SAMPLES)) for name in ("models", "points"))
        sample = source_of(cell.model).draw(Sampling(n=2), *streams)[1]
    points = sample.features.reshape(-1, 2)
    low, high = np.nanquantile(points, [0.01, 0.99], axis=0)
    margin = np.where(high > low, 0.25 * (high - low), 1)
    x, y = np.linspace(low - margin, high + margin, _SIDE).T
    grid = np.stack(np.meshgrid(x, y), axis=-1).reshape(1, -1, 2).astype(points.dtype)
    called = {
        rule.label: batch.trained(number).classifiers.predict(grid).reshape(_SIDE, _SIDE)
        for number, rule in enumerate(cell.rules)
    }
    return Regions(x, y, called, points, sample.labels.ravel())
