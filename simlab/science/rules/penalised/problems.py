"""What the solvers of the penalised rules take, and the classifiers that their fits stand for."""

import numpy as np

from simlab.science.classifiers.linear import LogisticClassifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed
from simlab.science.rules.conditioning import is_coarse
from simlab.science.rules.penalised import newton_kernels
from simlab.science.rules.penalised.newton_kernels import DOUBLE, SINGLE, THOROUGH
from simlab.science.steps.features import spreads

# Without any ridge, separable data has no best fit. This one moves other fits by about a billionth.
LEAST_RIDGE = 1e-8


def signed_problem(training: TrainingSets) -> tuple[Floats, Ints, Bools]:
    """The kernels' `signed`, `weights` and `wanted`."""
    sample = training.sample
    signed = newton_kernels.signed_points(packed(sample.features), sample.labels, centre_of(sample))
    return signed, training.weights, training.class_sizes.all(axis=0)


def improve_together(fits: Floats, training: TrainingSets, ridge: Floats) -> Bools:
    """Logistic regression under a ridge alone. Returns which sets still need a surer solver."""
    signed, weights, wanted = signed_problem(training)
    may_tie = wanted & is_coarse(training.sample)[:, None]
    # Each solver is slower and surer than the one before, and takes the sets that it leaves.
    if training.shape[1] > 1:
        with np.errstate(over="ignore"):
            single = signed.astype(np.float32)
        newton_kernels.improve_logistic(single, weights, wanted, ridge, SINGLE, fits)
    newton_kernels.improve_logistic(signed, weights, wanted, ridge, DOUBLE, fits)
    if may_tie.any():
        newton_kernels.improve_logistic(signed, weights, may_tie, ridge, THOROUGH, fits)
    return wanted | may_tie


def centre_of(sample: Sample) -> Floats:
    """Measured from the first point, so that a constant feature centres to exactly 0."""
    first = sample.features[:, 0]
    return sample.cached(
        centre_of, lambda: first + np.einsum("tnd->td", sample.features - first[:, None]) / sample.n
    )


def penalty_units(training: TrainingSets, standardize: bool) -> Floats:
    """(trials, sets, d): the variance that counts as 1 in each weight's penalty."""
    if standardize:
        return set_variances(training)
    return np.ones((*training.shape, training.sample.features.shape[2]))


def set_variances(training: TrainingSets, may_be_rotated: bool = False) -> Floats:
    """Of each feature in each set. Where the axes are those of the span, only their mean counts."""
    sample, variances = training.sample, spreads(training)[1]
    if may_be_rotated and variances.shape[2] >= sample.n:
        variances[:] = variances.mean(axis=2, keepdims=True)
    if variances.all():
        return variances
    # Any penalty gives a constant feature no weight. One of its own size keeps the sums sound.
    whole = ((sample.features - centre_of(sample)[:, None]) ** 2).mean(axis=1, keepdims=True)
    return np.where(variances > 0, variances, np.where(whole > 0, whole / LEAST_RIDGE, 1))


def null_losses(training: TrainingSets) -> Floats:
    """(trials, sets): the summed log loss of the fit without features."""
    sizes = training.class_sizes
    return -(sizes * np.log(sizes.clip(min=1) / sizes.sum(axis=0).clip(min=1))).sum(axis=0)


def unless_one_class(offset: Floats, training: TrainingSets) -> Floats:
    n0, n1 = training.class_sizes
    return np.where(n1 == 0, -np.inf, np.where(n0 == 0, np.inf, offset))


def log_odds_of(fits: Floats, training: TrainingSets) -> LogisticClassifiers:
    """`fits` is (trials, sets, d + 1): the weights, and the score at the sample's centre."""
    weights = fits[..., :-1]
    offset = fits[..., -1] - np.einsum("tsd,td->ts", weights, centre_of(training.sample))
    return LogisticClassifiers(weights, unless_one_class(offset, training))
