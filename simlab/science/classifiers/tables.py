"""A discrete classifier is a table of labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, BinDecision, sample_counts, training_counts
from simlab.science.core.classifiers import Ballots, Classifiers, Mistakes
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class BinClassifiers(Classifiers):
    labels: Bools
    """(bins, trials, sets), true for class 1."""

    @classmethod
    def fit(cls, decide: BinDecision, training: TrainingSets) -> "BinClassifiers":
        return cls(decide(training_counts(training)).reshape(-1, *training.shape))

    def predict(self, features: Ints) -> Bools:
        return kernels.look_up(self.labels, features)

    def training_mistakes(self, sample: Sample) -> Mistakes:
        counts, labels = sample_counts(sample), self.labels.reshape(len(self.labels), -1)
        return Mistakes(_misplaced(labels, labels, counts.u, counts.v), sample.class_sizes)

    @classmethod
    def vote(cls, ballots: Ballots) -> "BinClassifiers":
        lead: Any = 0
        for member, votes in ballots:
            assert isinstance(member, BinClassifiers)
            lead = lead + (2 * member.labels.view(np.int8) - 1) * votes
        return cls(lead > 0)

    def describe(self) -> dict[str, Any]:
        return {"labels": self.labels[:, 0, 0].astype(int)}


def misclassified_mass(
    classifiers: Classifiers, trials: int, class0: Floats | Ints, class1: Floats | Ints
) -> NDArray[Any]:
    """(2, trials): how much of each class's weights, (bins, trials or 1), gets the other label."""
    if isinstance(classifiers, BinClassifiers):
        labels = classifiers.labels.reshape(-1, trials)
    else:
        every_bin = np.tile(np.arange(len(class0), dtype=np.int32), (trials, 1))
        labels = np.ascontiguousarray(classifiers.predict(every_bin)[..., 0].T)
    return _misplaced(labels, labels, class0, class1)


def leave_one_out(decide: BinDecision, counts: BinCounts) -> Mistakes:
    """Points of one class in one bin are alike, so two refits a bin stand for all n."""
    wrong = _misplaced(decide(counts.less_one(0)), decide(counts.less_one(1)), counts.u, counts.v)
    return Mistakes(wrong, np.stack([counts.n0, counts.n1]))


def _misplaced(
    labels0: Bools, labels1: Bools, class0: Floats | Ints, class1: Floats | Ints
) -> NDArray[Any]:
    arrays: Any = (
        np.require(each, None, ["C", "W"]) for each in (labels0, labels1, class0, class1)
    )
    return kernels.misplaced(*arrays)
