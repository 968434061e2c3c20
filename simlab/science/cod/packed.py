"""The fast route of a search by resubstitution or leave-one-out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from simlab.science.cod import packed_kernels as kernels
from simlab.science.cod.packed_kernels import Words
from simlab.science.cod.scoring import Scorer, most_bins, rounded
from simlab.science.cod.sets import Ranking
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.cross_validation import Loo
from simlab.science.estimators.plug_in import PlugInEstimate
from simlab.science.estimators.resubstitution import Resub
from simlab.science.numerics.arrays import Bools, Floats, Ints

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
