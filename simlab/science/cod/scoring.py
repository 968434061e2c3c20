"""The histogram rule's estimated error on sets of a table's columns, by any estimator."""

import math
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from simlab.errors import InputError
from simlab.science.cod import packed_kernels as kernels
from simlab.science.cod.definitions import cod_from_errors
from simlab.science.cod.packed_kernels import Words
from simlab.science.cod.sets import Ranking, complete
from simlab.science.core.fields import Beta
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.cross_validation import Loo
from simlab.science.estimators.resubstitution import PlugInEstimate, Resub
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


_NO_SET = np.iinfo(np.int32).max
_STEM_COST = 32  # setting a stem up takes about as long as scoring this many of its sets


def fastest_scorer(codes: Ints, levels: Ints, estimator: Estimator, seed: int) -> Scorer:
    # A subclass may estimate in a way of its own.
    if type(estimator) not in (Resub, PlugInEstimate, Loo):
        return Scorer(codes, levels, estimator, seed)
    planes = np.stack([_pack(codes == level).T for level in range(levels.max())])
    return PackedScorer(codes, levels, estimator, seed, np.ascontiguousarray(planes))


def _pack(marks: Bools) -> Words:
    """The last axis as bits."""
    padded = np.zeros((len(marks), -(-marks.shape[1] // 64) * 64), bool)
    padded[:, : marks.shape[1]] = marks
    return np.packbits(padded, axis=1).view(np.uint64)


@dataclass(frozen=True)
class PackedScorer(Scorer):
    planes: Words
    """(levels, words, columns): which samples have each level."""

    def take(self, columns: Ints) -> Self:
        return replace(super().take(columns), planes=self.planes.take(columns, axis=2))

    def best(self, labels: Bools, stems: Ints, top: int) -> Ranking:
        if len(stems) > top:
            # The best sets are all under the best stems, so only those are listed in full.
            fewest = self._count(labels, stems, np.empty((1, self.columns), np.int32))
            stems = stems[np.argsort(fewest, kind="stable")[:top]]
        mistakes = np.full((len(stems), self.columns), _NO_SET, np.int32)
        fewest = self._count(labels, stems, mistakes)
        most = fewest.max() if len(stems) == top else _NO_SET - 1
        stem, ending = np.nonzero(mistakes <= most)
        errors: Floats = rounded(mistakes[stem, ending] / len(labels))
        return Ranking.of(np.column_stack([stems[stem], ending]), errors, top)

    def least_error(self, labels: Bools, stems: Ints) -> float:
        fewest = self._count(labels, stems, np.empty((1, self.columns), np.int32))
        return float(rounded(fewest.min() / len(labels)))

    def _count(self, labels: Bools, stems: Ints, mistakes: Ints) -> Ints:
        classes = _pack(np.stack([~labels, labels]))
        bins, is_loo = self._occupied_bins(stems.shape[1]), isinstance(self.estimator, Loo)
        return kernels.count_mistakes(
            self.planes, self.levels, classes, stems, bins, is_loo, mistakes
        )

    def _occupied_bins(self, size: int) -> int:
        return min(most_bins(self.levels, size), self.codes.shape[1])

    def steps_to_search(self, size: int) -> int:
        depth, words, columns = self.planes.shape
        per_set = self._occupied_bins(size - 1) * depth * (words + 2)
        return per_set + per_set * _STEM_COST * size // columns
