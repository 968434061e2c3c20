"""The support vector machine with a radial basis function as its kernel."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from simlab.science.classifiers.linear import points_once
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, packed
from simlab.science.numerics.vectors import WIDTH
from simlab.science.rules.conditioning import is_coarse
from simlab.science.rules.penalised import radial_kernels as kernels
from simlab.science.rules.penalised.problems import unless_one_class
from simlab.science.steps.features import spreads

_TOLERANCE = 1e-4  # of a score, where the scores differ by about 1


@dataclass(frozen=True)
class RadialClassifiers(Classifiers):
    """The score is Σ dual · exp(−gamma · squared distance) + offset, over the sample's points."""

    sample: Sample
    duals: Floats
    """(trials, sets, points), filled up with zeros."""
    gammas: Floats
    is_single: Bools
    """(trials, sets): whether the kernel is in single precision."""
    offset: Floats
    at_sample: Floats
    """(trials, n, sets): the scores at the sample's own points, less the offset."""

    def predict(self, features: Floats) -> Bools:
        return self.scores(features) > 0

    def scores(self, features: Floats) -> Floats:
        if features is self.sample.features:
            return self.at_sample + self.offset[:, None]
        scores = self.offset[:, None].repeat(features.shape[1], axis=1)
        terms = _columns(self.sample), self.duals, self.gammas, self.is_single
        work = np.empty((2, self.duals.shape[2]))
        kernels.add_scores(points_once(features), *terms, work, scores)
        return scores

    def describe(self) -> dict[str, Any]:
        duals = self.duals[0, 0, : self.sample.n]
        return {"duals": duals, "gamma": self.gammas[0, 0], "offset": self.offset[0, 0]}


def fit_radial(
    training: TrainingSets, cost: float, gamma: float | Literal["scale"]
) -> RadialClassifiers:
    """An offset is NaN if its fit has not settled."""
    sample, (means, variances) = training.sample, spreads(training)
    distances = sample.of_whole_batch(RadialClassifiers, _squared_distances)
    (trials, n, points), d = distances.shape, means.shape[2]
    if gamma == "scale":
        spread = variances.sum(axis=2) + d * means.var(axis=2)
        gammas = 1 / np.where(spread > 0, spread, 1)
    else:
        gammas = np.full(training.shape, gamma)
    # A low cost, or a wide kernel, brings all the scores close together.
    sizes, narrowness = training.class_sizes.sum(axis=0), gammas * variances.sum(axis=2)
    reach = cost * sizes * narrowness.clip(max=1)
    # Single precision errs far less than the tolerance, unless scores are close or duals large.
    # But it would part the scores that tie on a coarse sample.
    is_single = (reach >= 1) & (narrowness <= 2) & (cost * np.sqrt(sizes) <= 100)
    is_single = np.ascontiguousarray(is_single & ~is_coarse(sample)[:, None])
    duals, offset = np.zeros((*training.shape, points)), np.empty(training.shape)
    scores, signs = np.empty((trials, n, training.shape[1])), np.where(sample.labels, 1.0, -1.0)
    problem = packed(distances), packed(signs), training.weights, cost, packed(gammas)
    tolerances = packed(_TOLERANCE * reach.clip(1e-8, 1))
    for wanted, real in ((is_single, np.float32), (~is_single, np.float64)):
        if wanted.any():
            work: Floats = np.zeros((n + 6, points), real)
            kernels.fit_duals(*problem, tolerances, wanted, duals, scores, offset, work)
    offsets = unless_one_class(offset, training)
    return RadialClassifiers(sample, duals, gammas, is_single, offsets, scores)


def _columns(sample: Sample) -> Floats:
    """(trials, d, points), filled up to whole vectors."""
    return packed(np.pad(sample.features.mT, [(0, 0), (0, 0), (0, -sample.n % WIDTH)]))


def _squared_distances(sample: Sample) -> Floats:
    columns = _columns(sample)
    distances = np.empty((len(sample), sample.n, columns.shape[2]))
    kernels.fill_distances(packed(sample.features), columns, distances)
    return distances
