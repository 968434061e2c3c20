"""Newton's method for all of a sample's training sets at once, which lie along the last axis.

`signed` is (trials, n, p): each point with a 1 appended, and negated if it is of class 0.
`ridge`, (trials, sets, p − 1), is the penalty on each weight. `fits` is (trials, sets, p), and is
left as it was for a set that is not `wanted`.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from simlab.science.numerics.arrays import Bools, Floats, Ints, fused, inlined, kernel
from simlab.science.numerics.cholesky_kernels import factor, solve
from simlab.science.numerics.vector_memory import load, store
from simlab.science.numerics.vectors import WIDTH

_LANES = 128
_MOST_STEPS = 200
_MOST_PRODUCTS = 2**23
_SMALL_MATRIX = 2**16
_LONGEST_MOVE = np.float32(0.5)  # of a margin, within which the loss is nearly quadratic


class Arithmetic(NamedTuple):
    """Its constants have the type of the points, since a literal would make a loop double."""

    steps: int
    least_pivot: float
    least_margin: float
    least_loss: float
    """Below any of these three, a fit is not trusted."""
    farthest: Any
    """A greater margin counts as this one."""
    greatest_square: Any
    """Of a margin's change, in Chebyshev's term."""
    shrunk_exp: tuple[Any, ...]
    """The series of exp(−x/64), highest power first."""
    log1p: tuple[Any, ...]
    """Of log(1 + e)/e on [0, 1], to 3·10⁻⁶. The loss only guards against too long a step."""
    least_gain: float = 2e-5
    """As a share of the loss. The step that gains less is still taken."""


def _arithmetic(
    dtype: Any, steps: int, least: tuple[float, float, float], farthest: float, degree: int
) -> Arithmetic:
    exp = 1 / np.cumprod([1.0, *(-64.0 * np.arange(1, degree + 1))])
    log1p = Chebyshev.interpolate(lambda e: np.log1p(e) / e, 6, [0, 1]).convert(kind=Polynomial)
    of_exp, of_log1p = (tuple(each[::-1].astype(dtype)) for each in (exp, log1p.coef))
    return Arithmetic(steps, *least, dtype(farthest), dtype(4), of_exp, of_log1p)


DOUBLE = _arithmetic(np.float64, _MOST_STEPS, (0.0, 0.0, 1e-12), 50, 10)
THOROUGH = DOUBLE._replace(least_gain=1e-13)
SINGLE = _arithmetic(np.float32, 10, (1e-2, 1e-4, 1e-8), 30, 6)


@kernel
def signed_points(features: Floats, labels: Bools, centre: Floats) -> Floats:
    trials, n, d = features.shape
    signed = np.empty((trials, n, d + 1))
    for t in range(trials):
        for i in range(n):
            sign = signed[t, i, d] = 1.0 if labels[t, i] else -1.0
            for j in range(d):
                signed[t, i, j] = sign * (features[t, i, j] - centre[t, j])
    return signed


@kernel
def improve_logistic(
    signed: Floats,
    weights: Ints,
    wanted: Bools,
    ridge: Floats,
    arithmetic: Arithmetic,
    fits: Floats,
) -> None:
    """A set stays `wanted` if its fit has not settled, or if rounding may decide a label."""
    for t in range(len(signed)):
        chosen, points = np.flatnonzero(wanted[t]), signed[t]
        products = _products(points, len(chosen))
        for first in range(0, len(chosen), _LANES):
            lanes = chosen[first : first + _LANES]
            copies = _kept(weights[t], lanes).astype(points.dtype)
            penalty = _by_lane(ridge[t], lanes, points)
            _descend(points, products, copies, penalty, lanes, arithmetic, fits[t], wanted[t])
            margins = _times(points, _by_lane(fits[t], lanes, points))
            nearest = np.abs(margins[0])
            for i in range(len(points)):
                for s in range(len(lanes)):
                    nearest[s] = min(nearest[s], abs(margins[i, s]))
            for s in range(len(lanes)):
                wanted[t, lanes[s]] |= nearest[s] < arithmetic.least_margin


@fused
def _descend(
    signed: Floats,
    products: Floats,
    copies: Floats,
    penalty: Floats,
    lanes: Ints,
    arithmetic: Arithmetic,
    fits: Floats,
    wanted: Bools,
) -> None:
    """Improve the rows `lanes` of `fits`. The start counts as a step from 0, and may be too far."""
    p, beta = signed.shape[1], _by_lane(fits, lanes, signed)
    step, least = beta.copy(), np.log(2) * (np.ones(len(copies), copies.dtype) @ copies)
    for _ in range(arithmetic.steps):
        count = len(lanes)
        pulls, curvatures, bends, loss = _log_loss(_times(signed, beta), copies, arithmetic)
        descent, gain = _times(signed.T, pulls) - penalty * beta, np.zeros_like(loss)
        hessians, pivots = _factored(signed, products, curvatures, penalty)
        newton = _solved(hessians, descent)
        for j in range(p):
            for s in range(count):
                loss[s] += penalty[j, s] * beta[j, s] * beta[j, s] / 2
                gain[s] += newton[j, s] * descent[j, s]
        # Chebyshev's term for the third derivative saves a step or two. Far away it would mislead.
        by_point, cap = _times(signed, newton), arithmetic.greatest_square
        moves, terms = by_point.ravel(), bends.ravel()
        for at in range(len(terms)):
            terms[at] *= min(moves[at] * moves[at], cap)
        newton += _solved(hessians, _times(signed.T, bends))
        too_far = np.logical_not(loss <= least * (1 + 1e-5))
        going = too_far | (gain > arithmetic.least_gain * loss)
        if not going.all():
            _keep_moving(by_point, copies, going)
        for s in range(count):
            least[s] = least[s] if too_far[s] else loss[s]
            if loss[s] < arithmetic.least_loss:
                going[s], wanted[lanes[s]] = False, True
            elif not going[s]:
                is_sound = pivots[s] > arithmetic.least_pivot and abs(gain[s]) < loss[s]
                wanted[lanes[s]] = not is_sound
        for j in range(p):
            for s in range(count):
                half = step[j, s] / 2
                step[j, s] = half if too_far[s] else newton[j, s]
                beta[j, s] += -half if too_far[s] else newton[j, s]
        for s in range(count):
            if abs(gain[s]) < loss[s] / 1000 and not too_far[s]:  # near enough to need no guard
                for j in range(p):
                    fits[lanes[s], j] = beta[j, s]
        rest = np.flatnonzero(going)
        if not len(rest):
            break
        if 4 * len(rest) <= 3 * count:
            beta, step, copies = _kept(beta, rest), _kept(step, rest), _kept(copies, rest)
            penalty, least, lanes = _kept(penalty, rest), least[rest], lanes[rest]


@kernel
def _keep_moving(moves: Floats, copies: Floats, going: Bools) -> None:
    """A small gain shows that a fit has settled only if no point, even an outlier, moves far."""
    for i in range(len(moves)):
        for s in range(len(going)):
            going[s] |= (abs(moves[i, s]) > _LONGEST_MOVE) & (copies[i, s] > 0)


@fused
def _log_loss(margins: Floats, copies: Floats, arithmetic: Arithmetic) -> tuple[Floats, ...]:
    """Each point's first three derivatives, times −1, 1 and −½; and the loss of each lane."""
    (n, lanes), one = margins.shape, arithmetic.shrunk_exp[-1]
    pulls, curvatures, bends = (
        np.empty_like(margins),
        np.empty_like(margins),
        np.empty_like(margins),
    )
    bend, half = bends.ravel(), one / (one + one)
    z, w, pull, curvature = margins.ravel(), copies.ravel(), pulls.ravel(), curvatures.ravel()
    for at in range(n * lanes):
        # These steps can be vectorised, as a call to the C library's exp cannot.
        e = _horner(arithmetic.shrunk_exp, min(abs(z[at]), arithmetic.farthest))
        for _ in range(6):
            e *= e
        likelier = one / (one + e)
        wrong, spread = likelier * (e if z[at] > 0 else one), w[at] * likelier * likelier * e
        pull[at], curvature[at], bend[at] = w[at] * wrong, spread, spread * (half - wrong)
        z[at] = w[at] * (max(-z[at], one - one) + e * _horner(arithmetic.log1p, e))
    loss = np.zeros(lanes, margins.dtype)
    for i in range(n):
        for s in range(lanes):
            loss[s] += margins[i, s]
    return pulls, curvatures, bends, loss


@partial(inlined, fastmath={"contract"})
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@kernel
def find_hinge(signed: Floats, weights: Ints, wanted: Bools, ridge: Floats, fits: Floats) -> None:
    """A set stays `wanted` if its fit has not settled.

    Unlike coordinate descent, an interior-point method hardly slows down at a high cost.
    """
    for t in range(len(signed)):
        chosen = np.flatnonzero(wanted[t])
        products = _products(signed[t], len(chosen))
        for first in range(0, len(chosen), _LANES):
            lanes = chosen[first : first + _LANES]
            copies = _kept(weights[t], lanes).astype(signed.dtype)
            penalty = _by_lane(ridge[t], lanes, signed[t])
            _follow_path(signed[t], products, copies, penalty, lanes, fits[t], wanted[t])


@fused
def _follow_path(
    signed: Floats,
    products: Floats,
    copies: Floats,
    penalty: Floats,
    lanes: Ints,
    fits: Floats,
    wanted: Bools,
) -> None:
    """Fill the rows `lanes` of `fits`, once the duality gap is under 10⁻⁹ of the objective.

    A point has a `hinge` loss, `room` = margin + hinge − 1, and a `dual` in (0, 1). The path is
    where room · dual and hinge · (1 − dual) both equal the `aim`, which falls to 0.
    """
    n, p = signed.shape
    beta, aim = 0 * penalty, np.full(len(lanes), 0.2)
    hinge, room, dual = copies * 0 + 2, copies * 0 + 1, copies * 0 + 0.5
    for _ in range(_MOST_STEPS):
        count = len(lanes)
        give, lag = np.empty_like(dual), np.empty_like(dual)
        pulls, curvatures = np.empty_like(dual), np.empty_like(dual)
        for i in range(n):
            for s in range(count):
                a, over = dual[i, s], 1 / (dual[i, s] * (1 - dual[i, s]))
                give[i, s] = 1 / ((room[i, s] * (1 - a) + hinge[i, s] * a) * over)
                lag[i, s] = aim[s] * (1 - 2 * a) * over - room[i, s] + hinge[i, s]
                curvatures[i, s] = copies[i, s] * give[i, s]
                pulls[i, s] = copies[i, s] * a + curvatures[i, s] * lag[i, s]
        hessians = _factored(signed, products, curvatures, penalty)[0]
        step = _solved(hessians, _times(signed.T, pulls) - penalty * beta)
        # The steps of the room, the dual and the hinge; and how fast the first bound comes near.
        d_room, d_dual, d_hinge, haste = _times(signed, step), give, lag, np.zeros(count)
        for i in range(n):
            for s in range(count):
                a, b, h, r = dual[i, s], 1 - dual[i, s], hinge[i, s], room[i, s]
                da = give[i, s] * (lag[i, s] - d_room[i, s]) if copies[i, s] else 0.0
                over_b = 1 / b
                dh = (aim[s] + h * da) * over_b - h if copies[i, s] else 0.0
                dr = d_room[i, s] + dh if copies[i, s] else 0.0
                d_room[i, s], d_dual[i, s], d_hinge[i, s] = dr, da, dh
                nearing = max(-da * h * r, -dh * a * r, -dr * a * h) / (a * h * r)
                haste[s] = max(haste[s], nearing, da * over_b)
        length = np.minimum(1, 0.95 / haste)
        gap, loss, size = np.zeros(count), np.zeros(count), np.zeros(count)
        for i in range(n):
            for s in range(count):
                a = dual[i, s] = dual[i, s] + length[s] * d_dual[i, s]
                h = hinge[i, s] = hinge[i, s] + length[s] * d_hinge[i, s]
                r = room[i, s] = room[i, s] + length[s] * d_room[i, s]
                gap[s] += copies[i, s] * (r * a + h * (1 - a))
                loss[s] += copies[i, s] * h
                size[s] += 2 * copies[i, s]
        going = np.ones(count, np.bool_)
        for s in range(count):
            shrinkage = 0.0
            for j in range(p):
                fits[lanes[s], j] = beta[j, s] = beta[j, s] + length[s] * step[j, s]
                shrinkage += penalty[j, s] * beta[j, s] ** 2 / 2
            going[s] = gap[s] > 1e-9 * (loss[s] + shrinkage)
            wanted[lanes[s]] = going[s] or np.isnan(gap[s] + shrinkage)
            aim[s] = gap[s] / size[s] * min(0.5, max(0.03, (1 - length[s]) ** 2))
        rest = np.flatnonzero(going)
        if not len(rest):
            break
        if len(rest) < count:
            beta, penalty = _kept(beta, rest), _kept(penalty, rest)
            copies, hinge = _kept(copies, rest), _kept(hinge, rest)
            room, dual = _kept(room, rest), _kept(dual, rest)
            aim, lanes = aim[rest], lanes[rest]


@kernel
def _times(left: Floats, right: Floats) -> Floats:
    """The matrix product. On thin matrices, BLAS may spend most of its time copying them."""
    (rows, inner), lanes = left.shape, right.shape[1]
    if lanes < WIDTH or left.size > _SMALL_MATRIX:
        return left @ right
    product, last = np.empty((rows, lanes), right.dtype), rows - 1
    for block in range(0, lanes, WIDTH):
        s = min(block, lanes - WIDTH)
        for i in range(0, rows, 4):
            j, k, m = (
                np.uint64(min(i + 1, last)),
                np.uint64(min(i + 2, last)),
                np.uint64(min(i + 3, last)),
            )
            x = load(right, (0, s))
            a, b, c, d = x * left[i, 0], x * left[j, 0], x * left[k, 0], x * left[m, 0]
            for at in range(np.uint64(1), np.uint64(inner)):
                x = load(right, (at, s))
                a += x * left[np.uint64(i), at]
                b += x * left[j, at]
                c += x * left[k, at]
                d += x * left[m, at]
            store(product, (i, s), a)
            store(product, (j, s), b)
            store(product, (k, s), c)
            store(product, (m, s), d)
    return product


@kernel
def _products(design: Floats, sets: int) -> Floats:
    """(pairs, n): each pair of columns, if one matrix product should give every set's Hessian."""
    n, p = design.shape
    pairs = p * (p + 1) // 2
    rows = pairs if sets > 2 and pairs * n < _MOST_PRODUCTS else 0
    products, row = np.empty((rows, n), design.dtype), 0
    for j in range(p if len(products) else 0):
        for k in range(j + 1):
            for i in range(n):
                products[row, i] = design[i, j] * design[i, k]
            row += 1
    return products


@kernel
def _factored(
    design: Floats, products: Floats, curvatures: Floats, penalty: Floats
) -> tuple[tuple[Floats, Floats], Floats]:
    """The Cholesky factor of designᵀ · diag(curvatures) · design + diag(penalty), in each lane.

    With it comes the least pivot, as a share of its place on the diagonal.
    """
    (n, p), lanes = design.shape, curvatures.shape[1]
    if len(products):
        hessians = products @ curvatures
    else:
        hessians = np.empty((p * (p + 1) // 2, lanes), design.dtype)
        weighted = np.empty_like(design)
        for s in range(lanes):
            for i in range(n):
                for j in range(p):
                    weighted[i, j] = curvatures[i, s] * design[i, j]
            square = design.T @ weighted
            for j in range(p):
                for k in range(j + 1):
                    hessians[j * (j + 1) // 2 + k, s] = square[j, k]
    diagonal, pivots = np.empty_like(penalty), np.ones(lanes, design.dtype)
    for j in range(p):
        for s in range(lanes):
            hessians[j * (j + 3) // 2, s] += penalty[j, s]
            diagonal[j, s] = hessians[j * (j + 3) // 2, s]
    lower, scales = hessians.reshape(1, -1, lanes), np.empty((1, p, lanes), design.dtype)
    factor(lower, np.full((1, lanes), np.float64(p)), scales)
    for j in range(p):
        for s in range(lanes):
            share = hessians[j * (j + 3) // 2, s] ** 2 / diagonal[j, s]
            pivots[s] = min(pivots[s], share) if share > 0 else 0
    return (lower, scales), pivots


@kernel
def _solved(factored: tuple[Floats, Floats], vectors: Floats) -> Floats:
    (lower, scales), solutions = factored, vectors.copy()
    solve(lower, scales, solutions.reshape(scales.shape))
    return solutions


@kernel
def _kept(values: Any, lanes: Ints) -> Any:
    """These columns."""
    kept = np.empty((len(values), len(lanes)), values.dtype)
    for i in range(len(values)):
        for s in range(len(lanes)):
            kept[i, s] = values[i, np.uint64(lanes[s])]
    return kept


@kernel
def _by_lane(values: Floats, lanes: Ints, signed: Floats) -> Floats:
    """These rows as columns, filled up with zeros to the length of a fit."""
    columns = np.zeros((signed.shape[-1], len(lanes)), signed.dtype)
    for j in range(values.shape[1]):
        for s in range(len(lanes)):
            columns[j, s] = values[lanes[s], j]
    return columns
