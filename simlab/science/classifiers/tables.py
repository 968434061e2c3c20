"""A discrete classifier is a table of labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import (
    BinCounts,
    BinDecision,
    BinMasses,
    sample_counts,
    training_counts,
)
from simlab.science.core.classifiers import BinTable, Classifiers, Form
from simlab.science.core.mistakes import Mistakes
from simlab.science.core.responses import normalised
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class BinClassifiers(Classifiers):
    labels: Bools
    """(bins, trials, sets), true for class 1."""
    masses: Callable[[], NDArray[Any]] | None = None
    """Gives (classes, bins, …) weights, in the ratio of the probabilities, if there are any."""

    @classmethod
    def fit(
        cls, decide: BinDecision, weigh: BinMasses | None, training: TrainingSets
    ) -> "BinClassifiers":
        counts = training_counts(training)
        labels = decide(counts).reshape(-1, *training.shape)
        return cls(labels, None if weigh is None else partial(weigh, counts))

    @classmethod
    def of(cls, classifiers: Classifiers, bins: int, trials: int) -> "BinClassifiers":
        """The labels that any classifiers give to the bins."""
        labels = classifiers.predict(every_bin(bins, trials))
        return cls(np.ascontiguousarray(labels.swapaxes(0, 1)))

    def predict(self, features: Ints) -> Bools:
        return kernels.look_up(self.labels, features)

    def scores(self, features: Ints) -> Floats:
        return super().scores(features).round(12)  # so that a tie on paper is a tie

    def probabilities(self, features: Ints) -> Floats:
        if self.masses is None:
            return super().probabilities(features)
        masses = self.masses().reshape(-1, *self.labels.shape)
        return normalised(masses[:, features, np.arange(len(features))[:, None]])

    def form(self) -> BinTable:
        return BinTable(self.labels, classifiers=self)

    def training_mistakes(self, sample: Sample) -> Mistakes:
        counts, labels = sample_counts(sample), self.labels.reshape(len(self.labels), -1)
        return Mistakes(_misplaced(labels, labels, counts.u, counts.v), sample.class_sizes)

    def describe(self) -> dict[str, Any]:
        return {"labels": self.labels[:, 0, 0].astype(int)}


def every_bin(bins: int, trials: int) -> Ints:
    """One point in each bin, laid out as a sample's features."""
    return np.tile(np.arange(bins, dtype=np.int32), (trials, 1))


def misclassified_mass(
    form: Form, trials: int, class0: Floats | Ints, class1: Floats | Ints
) -> NDArray[Any]:
    """(2, trials): how much of each class's weights, (bins, trials or 1), gets the other label."""
    table = (
        form
        if isinstance(form, BinTable)
        else BinClassifiers.of(form.classifiers, len(class0), trials)
    )
    labels = table.labels.reshape(-1, trials)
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
