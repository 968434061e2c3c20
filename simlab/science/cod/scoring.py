"""The histogram rule's estimated error on sets of a table's columns, by any estimator."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from simlab.errors import InputError
from simlab.science.cod.definitions import cod_from_errors
from simlab.science.cod.sets import Ranking, complete
from simlab.science.core.fields import Beta
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.arrays import BATCH_BYTES, Bools, Floats, Ints
from simlab.science.numerics.streams import Streams
from simlab.science.rules.histogram import Histogram


def rounded(errors: Any) -> Any:
    """Errors that tie on paper must tie here, whatever the order of their sums."""
    return np.round(errors, 14)


def estimated_cods(errors: Floats, labels: Bools) -> Floats:
    """Against the baseline min(n₀, n₁)/n."""
    n, n1 = len(labels), np.count_nonzero(labels)
    return cod_from_errors(errors, rounded(min(n - n1, n1) / n))


def most_bins(levels: Ints, size: int) -> int:
    """Of any set of `size` columns."""
    return math.prod(np.sort(levels)[::-1][:size].tolist())


def table_setting(n: int, bins: int) -> Setting:
    """A table counts as a full sample, under the default prior of discrete models."""
    c = Beta(beta=(1, 1))
    return Setting(Space(discrete=True, size=bins), Sampling(n=n), c, believed_c=c)


def check_estimator(estimator: Estimator, setting: Setting) -> None:
    if getattr(estimator, "c", None) is not None:
        raise InputError("does not apply: a CoD's baseline has the sample's class shares", ("c",))
    estimator.check(setting)
    estimator.check_rule(Histogram(), setting)


@dataclass(frozen=True)
class Scorer:
    """The general route: each set is one trial of the rule and estimator that studies use."""

    codes: Ints
    """(columns, samples) level numbers."""
    levels: Ints
    """(columns,) how many levels each has."""
    estimator: Estimator
    seed: int

    @property
    def columns(self) -> int:
        return len(self.levels)

    def take(self, columns: Ints) -> Self:
        return replace(self, codes=self.codes[columns], levels=self.levels[columns])

    def errors(self, labels: Bools, sets: Ints) -> Floats:
        """The estimated error of each set."""
        errors, n = np.empty(len(sets)), len(labels)
        bins_of = self.levels[sets].prod(axis=1)
        for bins in np.unique(bins_of).tolist():
            alike = np.flatnonzero(bins_of == bins)
            at_once = max(1, BATCH_BYTES // (8 * (n + bins)))
            for start in range(0, len(alike), at_once):
                batch = alike[start : start + at_once]
                errors[batch] = self._estimate(labels, sets[batch], bins)
        return rounded(errors)

    def _estimate(self, labels: Bools, sets: Ints, bins: int) -> Floats:
        features = np.zeros((len(sets), len(labels)), np.int32)
        for columns in sets.T:
            features *= self.levels[columns, None]
            features += self.codes[columns]
        streams = Streams.at(f"cod {self.seed}", np.zeros(len(sets), np.int64))
        # In the table's order, so that equal streams give all sets the same splits.
        tiled = np.tile(labels, (len(sets), 1))
        sample = Sample(features, tiled, streams, bins=bins)
        setting = table_setting(len(labels), bins)
        return self.estimator.estimate(Trained(Histogram(), sample, setting))

    def cods(self, labels: Bools, sets: Ints) -> Floats:
        return estimated_cods(self.errors(labels, sets), labels)

    def highest_subset_cods(self, labels: Bools, sets: Ints) -> Floats:
        """The highest estimated CoD of each set's proper subsets. The empty one has 0.

        An estimate can fall when a predictor is added, so subsets of every size are tried.
        """
        highest, size = np.zeros(len(sets)), sets.shape[1]
        for kept in range(1, size):
            subsets = sets[:, list(combinations(range(size), kept))].reshape(-1, kept)
            distinct, which = np.unique(subsets, axis=0, return_inverse=True)
            cods = self.cods(labels, distinct)[which].reshape(len(sets), -1)
            highest = np.maximum(highest, cods.max(axis=1))
        return highest

    def best(self, labels: Bools, stems: Ints, top: int) -> Ranking:
        """The best of the sets that begin with these stems."""
        sets = complete(stems, self.columns)
        return Ranking.of(sets, self.errors(labels, sets), top)

    def least_error(self, labels: Bools, stems: Ints) -> float:
        return float(self.best(labels, stems, 1).errors[0])

    def steps_to_estimate(self, size: int) -> int:
        """Roughly the work of `errors` for one set, in operations on a word."""
        fields = dict(self.estimator)
        fits = fields.get("resamples") or fields.get("folds", 1) * fields.get("repeats", 1)
        return 8 * (self.codes.shape[1] + most_bins(self.levels, size)) * (size + fits)

    def steps_to_search(self, size: int) -> int:
        """The same for `best`."""
        return self.steps_to_estimate(size)
