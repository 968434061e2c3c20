"""Intervals from partitions of the sample into folds."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.fields import ResampleCount
from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Folds, Splits, shuffled
from simlab.science.estimators.cross_validation import Cv
from simlab.science.estimators.trained import Trained
from simlab.science.intervals import formulas
from simlab.science.intervals.base import Interval
from simlab.science.intervals.formulas import Ends, Losses
from simlab.science.methods import response_bytes
from simlab.science.numerics.arrays import Ints


class Wald(Interval):
    """A normal interval around cross-validation (Bayle et al. 2020).

    It treats the held-out losses as independent, so it is often too narrow in a small sample.

    It is the estimate ± z·√(v/n), where z is the normal quantile and v is the variance of those
    losses. Where there are subjects, n counts them and v is the variance between them.

    Examples
    --------
    >>> from simlab.kinds import Wald
    >>> intervals = [Wald(folds=5), Wald(name="for_brier", measure="brier")]
    """

    kind: ClassVar[str] = "wald"

    folds: Annotated[int, Field(ge=2)] = 10
    """The number of parts that the sample is divided into."""
    stratify: bool = False
    """Whether every fold keeps the sample's class shares."""

    def check(self, setting: Setting) -> None:
        self.require_a_mean()
        Cv(folds=self.folds).check(setting)

    def bounds(self, trained: Trained) -> Ends:
        held_out = trained.refits(Folds(self.folds, 1, self.stratify)).held_out(self.target.needs)
        return formulas.wald(Losses.of(self.target, held_out, trained.dealt), self.level)


@dataclass(frozen=True)
class FoldPairs(Splits):
    """For each partition, the sample without each fold and without each pair of folds."""

    salt = "fit fold pairs"

    folds: int
    repeats: int
    stratify: bool

    @property
    def pairs(self) -> Ints:
        """(2, sets of a partition): the folds that each leaves out, which may be the same."""
        return np.array(np.triu_indices(self.folds))

    def count(self, n: int) -> int:
        return self.repeats * self.folds * (self.folds + 1) // 2

    def weights(self, sample: Sample, sets: range) -> Ints:
        repeat, pair = np.divmod(np.arange(sets.start, sets.stop), self.pairs.shape[1])
        own = self._folds(sample, range(repeat[0], repeat[-1] + 1)).take(repeat - repeat[0], axis=2)
        first, second = self.pairs[:, pair].astype(own.dtype)
        return ((own != first) & (own != second)).view(np.uint8)

    def outer_and_inner(self, sample: Sample, responses: Responses) -> tuple[Responses, Responses]:
        """From the responses of every set, those of a group for each fold of each partition.

        There a point has the response of the fit without that fold and without its own.
        """
        own = sample.by_point(self._folds(sample.subjects, range(self.repeats)))[..., None]
        folds = np.arange(self.folds)
        numbers = np.empty((self.folds, self.folds), np.intp)
        numbers[*self.pairs] = numbers[*self.pairs[::-1]] = range(size := self.pairs.shape[1])
        sets = numbers[own, folds] + size * np.arange(self.repeats)[:, None]
        shape = (len(sample), sample.n, -1)
        trials, points = np.indices((*shape[:2], 1), sparse=True)[:2]
        values = responses.values[trials, points, sets.reshape(shape)]
        is_outer = (own == folds).reshape(shape)
        outer = replace(responses, values=values, weights=is_outer)
        return outer, replace(outer, weights=~is_outer)

    def _folds(self, sample: Sample, repeats: range) -> Ints:
        """(trials, n, repeats): each point's fold."""
        orders = shuffled(sample, "folds", repeats, self.stratify)
        folds = np.empty(orders.shape, np.int16)
        np.put_along_axis(folds, orders, np.arange(sample.n) % self.folds, axis=2)
        return np.ascontiguousarray(folds.swapaxes(1, 2))


class NestedCv(Interval):
    """The nested cross-validation interval (Bates, Hastie and Tibshirani 2024).

    It cross-validates again inside each training set, to measure how far off cross-validation is.

    That gives a bias and an RMS. The interval is the estimate less the bias, plus or minus the
    normal quantile times the RMS.

    Examples
    --------
    >>> from simlab.kinds import NestedCv
    >>> intervals = [NestedCv(folds=5, repeats=20)]
    """

    kind: ClassVar[str] = "nested_cv"

    folds: Annotated[int, Field(ge=3)] = 5
    """The number of parts that the sample is divided into."""
    repeats: ResampleCount = 10
    """The number of random partitions into folds."""
    stratify: bool = False
    """Whether every fold keeps the sample's class shares."""

    @property
    def splits(self) -> FoldPairs:
        return FoldPairs(self.folds, self.repeats, self.stratify)

    def check(self, setting: Setting) -> None:
        self.require_a_mean()
        n = setting.units
        if 2 * self.folds > n:
            message = (
                f"{self.folds} folds need two {setting.unit_name} each, but the sample has {n}"
            )
            raise InputError(message, ("folds",))
        self.require_few_fits(self.splits.count(n), "repeats")

    def working_bytes(self, setting: Setting) -> int:
        return response_bytes(setting, setting.sampling.n * self.splits.count(setting.sampling.n))

    def bounds(self, trained: Trained) -> Ends:
        held_out = trained.refits(self.splits).held_out(self.target.needs)
        outer, inner = (
            Losses.of(self.target, each, trained.dealt)
            for each in self.splits.outer_and_inner(trained.dealt, held_out)
        )
        return formulas.nested_cv(outer, inner, self.folds, self.level)
