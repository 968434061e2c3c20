"""The performance bounds of both papers. Each holds only under the conditions that it states."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.errors import InputError
from simlab.science.numerics.arrays import Floats


def holdout_rms(test_points: ArrayLike) -> Floats:
    """1/√(4m): the RMS of an estimate from m independent test points.

    For any rule and distribution, against the error of the classifier that is tested
    (`holdout_true_error`), which is not the classifier of the whole sample.
    """
    return 1 / np.sqrt(4 * _at_least(1, test_points, "test_points"))


def loo_rms(n: ArrayLike) -> Floats:
    """√((1 + 6/e)/n + 6/√(π(n − 1))): the RMS of leave-one-out.

    For the histogram rule under full sampling, with any distribution and any number of bins
    (Devroye, Györfi and Lugosi 1996, theorem 24.7). It exceeds ½ up to n = 209.
    """
    n = _at_least(2, n, "n")
    return np.sqrt((1 + 6 / np.e) / n + 6 / np.sqrt(np.pi * (n - 1)))


def resub_rms(n: ArrayLike, bins: ArrayLike) -> Floats:
    """√(6b/n): the RMS of resubstitution, for the histogram rule under full sampling."""
    return np.sqrt(6 * _at_least(1, bins, "bins") / _at_least(1, n, "n"))


def resub_variance(n: ArrayLike) -> Floats:
    """1/n: the variance of resubstitution, for the histogram rule under full sampling."""
    return 1 / _at_least(1, n, "n")


def bayes_rms(n: ArrayLike) -> Floats:
    """1/√(4n): the RMS of the Bayesian estimate on bins, for any rule and given any sample.

    The distribution must come from the Dirichlet priors in use. Either c has a beta prior that the
    class sizes update, with a ≤ Σα⁰ and b ≤ Σα¹; or c is known and n₀ = c·n.
    """
    return 1 / np.sqrt(4 * _at_least(1, n, "n"))


def excess_error(n: ArrayLike, bins: ArrayLike) -> Floats:
    """√(b/(2(n + 1))) + b/(en): how far the expected error may lie above the Bayes error.

    For the histogram rule under full sampling, with any distribution.
    """
    n, bins = _at_least(1, n, "n"), _at_least(1, bins, "bins")
    return np.sqrt(bins / (2 * (n + 1))) + bins / (np.e * n)


def glick_rate(p: ArrayLike, q: ArrayLike, c: float = 0.5) -> float:
    """Glick's exponent γ = −ln(1 − min (√aᵢ − √bᵢ)²), over bins where aᵢ = c·pᵢ ≠ bᵢ = (1 − c)·qᵢ.

    It is infinite if there is no such bin. `p` and `q` are weights, and are normalised.
    """
    a, b = _joint_masses(p, q, c)
    gaps = (np.sqrt(a) - np.sqrt(b))[~_tied(a, b)] ** 2
    return float(-np.log1p(-gaps.min())) if gaps.size and gaps.min() < 1 else np.inf


def glick_excess_error(n: ArrayLike, p: ArrayLike, q: ArrayLike, c: float = 0.5) -> Floats:
    """(½ − ε*)·exp(−γn): how far the expected error may lie above the Bayes error ε*.

    For the histogram rule with `ties: random`, under full sampling.
    """
    bayes_error = np.minimum(*_joint_masses(p, q, c)).sum()
    return (0.5 - bayes_error) * np.exp(-glick_rate(p, q, c) * _at_least(1, n, "n"))


def glick_resub_shortfall(n: ArrayLike, p: ArrayLike, q: ArrayLike, c: float = 0.5) -> Floats:
    """½·b·exp(−γn)/√n: how far the mean of resubstitution may lie below the Bayes error.

    For the histogram rule under full sampling, where no bin that can occur has aᵢ = bᵢ.
    """
    a, b = _joint_masses(p, q, c)
    if (tied := _tied(a, b) & (a > 0)).any():
        raise InputError(f"the bound needs c·p ≠ (1 − c)·q, which fails in bin {tied.argmax()}")
    n = _at_least(1, n, "n")
    return 0.5 * len(a) * np.exp(-glick_rate(p, q, c) * n) / np.sqrt(n)


def _at_least(least: int, given: ArrayLike, name: str) -> Floats:
    values = np.asarray(given, float)
    if not (values >= least).all():
        raise InputError(f"{name} must be at least {least}")
    return values


def _joint_masses(p: ArrayLike, q: ArrayLike, c: float) -> tuple[Floats, Floats]:
    p, q = _at_least(0, p, "p"), _at_least(0, q, "q")
    if p.ndim != 1 or p.shape != q.shape or not (p.any() and q.any()):
        raise InputError("p and q must be vectors of one length, each with a weight above 0")
    if not 0 <= c <= 1:
        raise InputError(f"c must be from 0 to 1, not {c}")
    return c * p / p.sum(), (1 - c) * q / q.sum()


def _tied(a: Floats, b: Floats) -> np.ndarray:
    return np.isclose(a, b, rtol=1e-12, atol=0)
