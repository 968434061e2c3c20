"""The summary metrics of one rule, from its exact moments."""

import numpy as np

from simlab.science.exact.moments import ExactMoments, ExactProblem
from simlab.science.numerics.arrays import Floats

MEANS = frozenset(
    {"true_mean", "true_variance_approx", "optimal_error_mean", "estimate_mean", "bias"}
)
"""The metrics that need no second moments."""


def rule_metrics(problem: ExactProblem) -> dict[str, Floats | float]:
    """A number for each metric of the rule, and a vector for each metric of its estimators."""
    moments = problem.moments()
    true_mean, estimate_mean = moments.mean[0], moments.mean[1:]
    variances = _settled(moments.covariance.diagonal(), moments.within_bins)
    true_variance, estimate_variance = variances[0], variances[1:]
    covariance = np.where(true_variance * estimate_variance == 0, 0, moments.covariance[0, 1:])
    deviation_variance = _settled(
        true_variance + estimate_variance - 2 * covariance,
        moments.within_bins[0] + moments.within_bins[1:],
    )
    with np.errstate(invalid="ignore"):  # an error that never varies has no correlation
        slope = covariance / estimate_variance
        correlation = covariance / np.sqrt(true_variance * estimate_variance)
    bias = estimate_mean - true_mean
    return {
        "true_mean": true_mean,
        "true_variance": true_variance,
        "true_variance_approx": _approximate_variance(problem, moments),
        "estimate_mean": estimate_mean,
        "estimate_variance": estimate_variance,
        "bias": bias,
        "deviation_variance": deviation_variance,
        "rms": np.sqrt(bias**2 + deviation_variance),
        "correlation": correlation.clip(-1, 1),
        "slope": slope,
        "intercept": true_mean - slope * estimate_mean,
    }


def _settled(variance: Floats, scale: Floats) -> Floats:
    """Zero where all that is left is rounding, or of the size of the counts that were left out."""
    return np.where(variance < 1e-12 * scale + 1e-18, 0, variance)


def _approximate_variance(problem: ExactProblem, moments: ExactMoments) -> float:
    """Braga-Neto, eq. 16: the variance if the bins' labels were independent."""
    population, chance = problem.population, moments.label_chance.clip(0, 1)
    if not population.is_fixed:
        return np.nan
    a, b = population.shares(population.mass)
    return float((population.copies * (a - b) ** 2 * chance * (1 - chance)).sum())
