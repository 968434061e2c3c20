"""A faster route to the mistakes of LDA under many relabellings than a refit to each."""

import numpy as np

from simlab.science.core.confusion import Confusion
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels
from simlab.science.core.splits import Splits
from simlab.science.numerics.arrays import BATCH_BYTES, Bools, packed
from simlab.science.rules.discriminants.fitting import Priors, pooled_cholesky
from simlab.science.rules.discriminants.moments import lane_moments
from simlab.science.rules.discriminants.relabellings_kernels import add_all_mistakes
from simlab.science.rules.discriminants.shortcuts import odds_by_size

_WORST_CONDITION = 1e6


def linear_mistakes(
    splits: Splits, sample: Sample, labels: Labels, priors: Priors
) -> tuple[Confusion, Bools] | None:
    """As `Rule.relabelled_mistakes`, for splits that hold a point once at most."""
    trials, n, d = sample.features.shape
    if d + 3 > n:
        return None
    centred = sample.features - sample.features[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    one_class = sample.but(features=centred, labels=np.zeros((trials, n), bool))
    counts, odds = np.zeros((trials, 4, labels.shape[1])), odds_by_size(priors, n)
    at_once = max(1, BATCH_BYTES // (8 * (4 * d * d + n * labels.shape[1] // splits.count(n))))
    for part, sets in splits.parts(sample, at_once):
        training = splits.training_sets(one_class[part], sets)
        moments = lane_moments(training, "pooled")
        scatter = moments.matrices(moments.scatter[0])
        factored = pooled_cholesky(moments)
        precisions = moments.matrices(factored.inverse()[0])
        is_regular = ~factored.singular.reshape(training.shape)
        inflation = np.einsum("tsjj,tsjj->tsj", scatter, precisions).max(axis=2)
        precisions[~(is_regular & (inflation < _WORST_CONDITION))] = np.nan
        points = packed(centred[part]), packed(labels[part].transpose(0, 2, 1))
        weights, means = np.ascontiguousarray(training.weights), moments.vectors(moments.means[0])
        add_all_mistakes(*points, weights, packed(means), precisions, odds, counts[part])
    wrong, tested = counts.transpose(1, 2, 0).reshape(2, 2, -1)
    return Confusion(np.nan_to_num(wrong), tested), ~np.isnan(wrong[0] + wrong[1])
