"""The trials of one cell: draw, sample, fit, then true and estimated errors."""

import traceback
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simlab.caching import cached_property
from simlab.science.cell import Cell, Column
from simlab.science.core.faults import checked_errors, raise_machine_fault
from simlab.science.core.samples import Sample
from simlab.science.estimators.holdout import Holdout
from simlab.science.estimators.trained import Trained
from simlab.science.models.base import Distributions
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, keep_freed_memory

_LONGEST_BATCH = 60_000  # rows whose length is a power of two evict each other from the cache
_RETRY_PARTS = 16


class Failure(NamedTuple):
    trial: int
    column: Column
    traceback: str


class Batch:
    """A few consecutive trials. Work is done when a column needs it, and shared between columns."""

    def __init__(self, cell: Cell, trials: range) -> None:
        self.cell = cell
        self.trials = trials
        self._trained: dict[int, Trained] = {}
        self._class_errors: dict[int, Floats] = {}

    @cached_property
    def _drawn(self) -> tuple[Distributions, Sample]:
        return self.cell.draw(self.trials)

    @property
    def truth(self) -> Distributions:
        return self._drawn[0]

    @property
    def sample(self) -> Sample:
        return self._drawn[1]

    def trained(self, rule: int) -> Trained:
        if rule not in self._trained:
            self._trained[rule] = Trained(self.cell.rules[rule], self.sample, self.cell.setting)
        return self._trained[rule]

    def class_errors(self, rule: int) -> Floats:
        if rule not in self._class_errors:
            errors = self.truth.class_errors(self.trained(rule).classifiers)
            self._class_errors[rule] = checked_errors(
                errors, (2, len(self.trials)), self.cell.model
            )
        return self._class_errors[rule]

    def value(self, column: Column) -> Floats:
        match column.variable, column.position:
            case "true_error", (rule,):
                return self.truth.error(self.class_errors(rule))
            case "estimated_error", (rule, estimator):
                method = self.cell.estimators[estimator]
                return checked_errors(
                    method.estimate(self.trained(rule)), (len(self.trials),), method
                )
            case "optimal_error", ():
                return self.truth.optimal_error()
            case "conditional_rms", (rule,):
                belief = self.cell.setting.belief()
                return belief.conditional_rms(self.sample, self.trained(rule).classifiers)
            case "holdout_true_error", (rule,):
                (holdout,) = (each for each in self.cell.estimators if isinstance(each, Holdout))
                tested = holdout.classifiers(self.trained(rule))
                return self.truth.error(self.truth.class_errors(tested))
            case "class0_error", (rule,):
                return self.class_errors(rule)[0]
            case "class1_error", (rule,):
                return self.class_errors(rule)[1]
            case "drawn_c", ():
                return self.truth.c
            case "drawn_n0", ():
                return self.sample.class_sizes[0].astype(float)
        raise KeyError(column)


def simulate(cell: Cell, trials: range, out: Mapping[Column, Floats]) -> list[Failure]:
    """Fill each array of `out`, (len(trials),), with its column.

    Where a user's code raises, that trial's value is NaN and the failure is returned. A fault of
    the machine is raised, since the trial may succeed another time.
    """
    keep_freed_memory()
    return _fill(cell, trials, out, batch_length(cell))


def batch_length(cell: Cell) -> int:
    space, n = cell.setting.space, cell.setting.sampling.n
    drawn = 16 * space.size if space.discrete else 8 * n * space.size
    fitted = max(rule.bytes_per_fit(cell.setting) for rule in cell.rules)
    return min(_LONGEST_BATCH, max(1, BATCH_BYTES // max(1, drawn, fitted)))


def _fill(cell: Cell, trials: range, out: Mapping[Column, Floats], length: int) -> list[Failure]:
    failures = []
    for start in range(0, len(trials), length):
        part = slice(start, start + length)
        batch = Batch(cell, trials[part])
        raised: dict[Column, str] = {}
        for column, values in out.items():
            try:
                values[part] = batch.value(column)
            except (Exception, SystemExit) as error:
                raise_machine_fault(error)
                if not any(kind.runs_user_code for kind in cell.parts()):
                    raise
                values[part] = np.nan
                raised[column] = traceback.format_exc()
        if len(batch.trials) == 1:
            failures += [Failure(batch.trials[0], *each) for each in raised.items()]
        elif raised:
            # Narrow the fault down, so that it costs no other trial its value.
            again = {column: out[column][part] for column in raised}
            failures += _fill(cell, batch.trials, again, -(-len(batch.trials) // _RETRY_PARTS))
    return failures
