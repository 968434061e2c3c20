"""The Bayes error of two normal classes."""

import math

import numpy as np

from simlab.science.models.gaussian.errors import quadratic_error
from simlab.science.numerics.arrays import Floats, row_sums
from simlab.science.numerics.normals import BlockNormals, normal_error


def bayes_errors(c: Floats, zero: BlockNormals, one: BlockNormals) -> Floats:
    """(trials,), or (1,) where all trials share the distribution."""
    with np.errstate(divide="ignore"):
        odds = np.log1p(-c[0]) - np.log(c[0])
    trials = max(map(len, (odds, zero.means, one.means, zero.blocks, one.blocks)))
    gap = np.broadcast_to(one.means - zero.means, (trials, zero.means.shape[1]))
    if zero.shares_covariance(one):
        squared = row_sums(gap * zero.solve(gap[:, None])[:, 0])
        error0 = normal_error(odds - squared / 2, np.sqrt(squared), False)
        error1 = normal_error(odds + squared / 2, np.sqrt(squared), True)
    else:
        squares, slopes, offset = _log_ratio(zero, one, gap)
        error0 = quadratic_error(squares, slopes, offset + odds, 0)
        squares, slopes, offset = _log_ratio(one, zero, gap)
        error1 = quadratic_error(-squares, slopes, odds - offset, 1)
    return c[0] * error0 + c[1] * error1


def common_period(zero: BlockNormals, one: BlockNormals) -> int:
    """The size of the least block that repeats in both covariances."""
    return min(math.lcm(zero.period, one.period), zero.means.shape[1])


def _log_ratio(own: BlockNormals, other: BlockNormals, gap: Floats) -> tuple[Floats, ...]:
    """log(other density / own density) at a point of `own`, as a form in standard normals.

    In a block whose roots are R and R′, let R′⁻¹·R = U·diag(s)·Vᵀ and e = Uᵀ·R′⁻¹·gap. The form is
    then Σ [(1 − s²)·z²/2 + s·e·z − e²/2 + log s].
    """
    (trials, d), period = gap.shape, common_period(own, other)
    whole, stretches, shifts = d - d % period, [], []
    for size, part in ((period, gap[:, :whole]), (d - whole, gap[:, whole:])):
        if size:
            root, other_root = own.leading_roots(size), other.leading_roots(size)
            inverse = np.linalg.inv(other_root)
            axes, stretch, _ = np.linalg.svd(inverse @ root)
            shift = part.reshape(trials, -1, size) @ (inverse.transpose(0, 2, 1) @ axes)
            shifts.append(shift.reshape(trials, -1))
            stretches.append(np.broadcast_to(stretch[:, None], shift.shape).reshape(trials, -1))
    s, e = np.hstack(stretches), np.hstack(shifts)
    return (1 - s**2) / 2, s * e, row_sums(np.log(s) - e**2 / 2)
