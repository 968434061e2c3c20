"""Feature-label distributions on bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.science.classifiers.tables import by_bin, every_bin, misclassified
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, CountedSample
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import RandomShares
from simlab.science.core.responses import Law, Need
from simlab.science.core.sampling import Sampling
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats, row_sums
from simlab.science.numerics.streams import Streams, count_type


@dataclass(frozen=True)
class DiscreteDistributions(Distributions):
    trials: int
    c: Floats
    masses: Sequence[Floats] | Floats
    """Each class's bin probabilities: (bins, trials), or one column that serves all."""

    def sample(self, sampling: Sampling, c: RandomShares, streams: Streams) -> CountedSample:
        """`c` is the model's own, from which stratified class sizes follow."""
        by_class: Any
        if sampling.stratified:
            by_class = [
                streams.child(f"class {label}")
                .multinomial(size, self.masses[label])
                .astype(count_type(sampling.n))
                for label, size in enumerate(sampling.class_sizes(c))
            ]
        else:
            counts = streams.child("points").multinomial(sampling.n, *self.masses, shares=self.c)
            by_class = counts.reshape(len(self.c), -1, self.trials)
        return CountedSample(BinCounts(by_class), sampling.n, streams)

    def exact(self, form: Form, need: Need) -> Law:
        if need == "labels":
            return misclassified(form, self.trials, self.masses, 1).weighted(self.c)
        values = form.classifiers.respond(need, every_bin(len(self.masses[0]), self.trials))
        return by_bin([values] * len(self.masses), self._joint())

    def optimal_error(self) -> Floats:
        if len(self.masses) == 2:
            return kernels.bayes_errors(self.c[0], self.masses[0], self.masses[1])
        best, *others = self._joint()
        lost: Any = 0
        for mass in others:
            lost, best = lost + np.minimum(best, mass), np.maximum(best, mass)
        return row_sums(lost.T)

    def describe(self) -> dict[str, Any]:
        names = "pq" if len(self.masses) == 2 else [f"p{y}" for y in range(len(self.masses))]
        return super().describe() | {
            name: mass[:, 0] for name, mass in zip(names, self.masses, strict=True)
        }

    def _joint(self) -> list[Floats]:
        return [share * mass for share, mass in zip(self.c, self.masses, strict=True)]
