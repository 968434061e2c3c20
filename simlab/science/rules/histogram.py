"""The discrete histogram rule (Braga-Neto, eq. 3)."""

from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator

from simlab.science.classifiers.tables import BinClassifiers
from simlab.science.core.bins import (
    BinCounts,
    BinDecision,
    BinMasses,
    sample_counts,
    training_counts,
)
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.confusion import Confusion
from simlab.science.core.refits import Counting, Shortcut
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import likeliest
from simlab.science.core.setting import Setting
from simlab.science.core.splits import EverySplit, Splits
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import BATCH_BYTES
from simlab.science.rules import histogram_kernels as kernels
from simlab.science.rules.histogram_resampling import bin_mistakes


def _unquote(given: Any) -> Any:
    return int(given) if given in ("0", "1") else given


class Histogram(Rule):
    """Each bin takes the class that most of its training points have.

    A bin is one combination of the values of discrete features.

    Examples
    --------
    >>> from simlab.kinds import Histogram
    >>> rules = [Histogram(), Histogram(name="coin", ties="random")]
    """

    kind: ClassVar[str] = "histogram"

    ties: Annotated[Literal[0, 1, "random"], BeforeValidator(_unquote)] = 0
    """The class of a tied or empty bin. With 0 it is the lowest of the tied classes, and with 1 it
    is class 1 of two. With `random`, each fit breaks each tie with its own coin toss.
    """

    @property
    def tie_chance(self) -> float:
        """The chance that a tied bin takes class 1."""
        return 0.5 if self.ties == "random" else float(self.ties)

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=True)
        if self.ties == 1:
            self.require_two_classes(setting, "ties")

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        if self.ties == "random":
            return None
        return lambda counts: counts.v >= counts.u if self.ties else likeliest(counts.by_class)

    def bin_masses(self, setting: Setting) -> BinMasses:
        return BinCounts.stacked

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if self.ties != "random":
            return super().fit(training, setting)
        counts = training_counts(training)
        coins, bins = training.streams.child("ties"), setting.space.size
        if setting.classes == 2:
            labels = np.ascontiguousarray(counts.v + (coins.uniform(bins).T < 0.5) > counts.u)
        else:
            labels = likeliest(counts.stacked() + coins.uniform(bins, setting.classes).T)
        return BinClassifiers(
            labels.reshape(-1, *training.shape), partial(self.bin_masses(setting), counts)
        )

    def shortcut(
        self, splits: Splits | EverySplit, sample: Sample, setting: Setting
    ) -> Shortcut | None:
        if isinstance(splits, EverySplit):
            return Counting(partial(self._expected_mistakes, splits, sample))
        is_plain = self.ties != "random" and sample.classes == 2
        is_small = sample.n <= kernels.MOST_POINTS and sample.groups is None
        count = partial(self._held_out_mistakes, splits, sample, setting)
        return Counting(count) if is_plain and is_small else None

    def _held_out_mistakes(self, splits: Splits, sample: Sample, setting: Setting) -> Confusion:
        mistakes, bins = Confusion.none(len(sample)), setting.space.size
        for trials, sets in splits.parts(sample, BATCH_BYTES // (4 * sample.n)):
            part = sample[trials]
            weights = np.ascontiguousarray(splits.weights(part, sets))
            found = kernels.held_out(part.features, part.labels, weights, bins, int(self.ties))
            mistakes.add(trials, Confusion(*found))
        return mistakes

    def _expected_mistakes(self, splits: EverySplit, sample: Sample) -> Confusion:
        by_bin = bin_mistakes(splits, sample_counts(sample), self.tie_chance)
        return Confusion(by_bin.wrong.sum(axis=1), by_bin.tested)
