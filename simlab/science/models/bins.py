"""Feature-label distributions on bins."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.science.classifiers.tables import every_bin, misclassified_mass
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.bins import BinCounts, DiscreteSample
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import Beta
from simlab.science.core.mistakes import ClassErrors
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.core.sampling import CLASSES, Sampling, class_shares
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams, count_type


@dataclass(frozen=True)
class DiscreteDistributions(Distributions):
    """`p` and `q` are (bins, trials) and `c` is (trials,), or one column serves all."""

    trials: int
    c: Floats
    p: Floats
    q: Floats

    def sample(self, sampling: Sampling, c: float | Beta, streams: Streams) -> DiscreteSample:
        """`c` is the model's own, from which stratified class sizes follow."""
        if sampling.stratified:
            n0, n1 = sampling.class_sizes(c)
            u = streams.child("class 0").multinomial(n0, self.p).astype(count_type(sampling.n))
            v = streams.child("class 1").multinomial(n1, self.q).astype(count_type(sampling.n))
        else:
            shares = class_shares(self.c)
            counts = streams.child("points").multinomial(sampling.n, self.p, self.q, shares=shares)
            u, v = counts.reshape(2, -1, self.trials)
        return DiscreteSample(BinCounts.of(u, v), sampling.n, streams)

    def exact(self, form: Form, need: Need) -> Law:
        if need == "labels":
            return ClassErrors(misclassified_mass(form, self.trials, self.p, self.q), self.c)
        values = form.classifiers.respond(need, every_bin(len(self.p), self.trials))
        share0, share1 = class_shares(self.c)
        masses = np.concatenate(np.broadcast_arrays(share0 * self.p, share1 * self.q))
        labels = np.repeat(np.array(CLASSES, np.uint8), len(self.p))
        return Responses(np.hstack([values, values]), labels[None, :, None], masses.T[..., None])

    def optimal_error(self) -> Floats:
        return kernels.bayes_errors(self.c, self.p, self.q)

    def describe(self) -> dict[str, Any]:
        return {"c": self.c[0], "p": self.p[:, 0], "q": self.q[:, 0]}
