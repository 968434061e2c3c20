"""Stopping each cell at the standard error that the spec asks for.

If trials share distributions, each checkpoint is rounded up to whole ones. A cell goes on until
about 1,000 of its trials have a value.
"""

import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from simlab.analysis.measures import has_meaning, measured
from simlab.analysis.pieces import METHOD_DIMS
from simlab.analysis.summary import standard_error
from simlab.science.numerics.arrays import Bools
from simlab.spec.experiment import Experiment
from simlab.spec.study import Study
from simlab.store.backend import Location

if TYPE_CHECKING:
    from distributed import Client

_FIRST_CHECKPOINT = 1024
_LEAST_DISTRIBUTIONS = 10  # fewer give a standard error too rough to stop on


def checkpoints(experiment: Experiment) -> Iterator[int]:
    """The trial counts to reach in turn. They depend on the spec alone, so runs stop alike."""
    shared, trials, last = experiment.samples_per_distribution, _FIRST_CHECKPOINT, 0
    while experiment.precision:
        distributions = math.ceil(trials / shared)
        if distributions * shared >= experiment.trials:
            break
        if distributions >= _LEAST_DISTRIBUTIONS and distributions > last:
            yield distributions * shared
        trials, last = 2 * trials, distributions
    yield experiment.trials


def rounds(
    study: Study, location: Location, client: "Client | None"
) -> Iterator[tuple[int, Bools]]:
    """Each checkpoint, with the cells to bring to it. The store must reach it before the next."""
    experiment, cells = study.experiment, np.ones(study.sweep.shape, bool)
    for stop in checkpoints(experiment):
        yield stop, cells
        if not experiment.precision:
            return
        cells = cells & imprecise_cells(experiment, location, stop, client)
        if not cells.any():
            return
    message = f"{cells.sum()} of {cells.size} cells fell short of the precision asked for"
    warnings.warn(f"{message} at the ceiling of {experiment.trials:,} trials", stacklevel=5)


def imprecise_cells(
    experiment: Experiment, location: Location, stop: int, client: "Client | None" = None
) -> Bools:
    """The cells whose first `stop` trials fall short, for some rule and estimator."""
    assert experiment.precision is not None
    dataset = measured(location.address, experiment.precision.measure).isel(trial=slice(stop))
    se, failed = standard_error(dataset, experiment.precision.metric, client)
    # The few trials that have a value may agree by chance, so about as many are needed as ever.
    has_enough = stop - failed >= 0.95 * min(stop, _FIRST_CHECKPOINT)
    falls_short = has_meaning(se, dataset) & ~(has_enough & (se <= experiment.precision.se))
    return np.asarray(falls_short.any([dim for dim in METHOD_DIMS if dim in se.dims]))
