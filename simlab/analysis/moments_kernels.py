"""Running sums over pairs (x, y), in float64.

The terms of a pair are (1, x, y, x², xy, y²), with x and y measured from an origin near the data.
`totals` sums them, and `gram` sums the outer product of each independent unit's terms with itself.
"""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, kernel, summing

TERMS = 6
_POWERS = np.array([(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2)])


@kernel
def find_origin(x: Floats, y: Floats, done: Bools, origin: Floats) -> None:
    """The first valid pair. Measured from it, a constant has a variance of exactly 0."""
    for t in range(len(x)):
        if done[t] and np.isfinite(x[t] + y[t]):
            origin[0], origin[1] = x[t], y[t]
            return


@summing
def add_trials(x: Floats, y: Floats, done: Bools, origin: Floats, gram: Floats) -> None:
    """Each trial is a unit."""
    x0, y0 = origin
    s00 = s10 = s01 = s20 = s11 = s02 = s30 = s21 = s12 = s03 = s40 = s31 = s22 = s13 = s04 = 0.0
    for t in range(len(x)):
        valid = done[t] & (abs(x[t] + y[t]) < np.inf)
        a, b = (x[t] - x0 if valid else 0.0), (y[t] - y0 if valid else 0.0)
        aa, ab, bb = a * a, a * b, b * b
        s00 += 1.0 if valid else 0.0
        s10, s01, s20, s11, s02 = s10 + a, s01 + b, s20 + aa, s11 + ab, s02 + bb
        s30, s21, s12, s03 = s30 + aa * a, s21 + aa * b, s12 + a * bb, s03 + b * bb
        s40, s31, s22 = s40 + aa * aa, s31 + aa * ab, s22 + aa * bb
        s13, s04 = s13 + ab * bb, s04 + bb * bb
    by_degree = (s00, s10, s01, s20, s11, s02, s30, s21, s12, s03, s40, s31, s22, s13, s04)
    for i in range(TERMS):
        for j in range(TERMS):
            in_y = _POWERS[i, 1] + _POWERS[j, 1]
            degree = _POWERS[i, 0] + _POWERS[j, 0] + in_y
            gram[i, j] += by_degree[degree * (degree + 1) // 2 + in_y]


@kernel
def add_clusters(
    x: Floats, y: Floats, done: Bools, cluster: Ints, origin: Floats, sums: Floats, state: Floats
) -> None:
    """Each run of trials with one `cluster` number is a unit.

    `sums` is the gram, then a row of totals, then the terms of the unit that is still open.
    `state` is that unit's number, and the count of units.
    """
    unit = sums[TERMS + 1]
    for t in range(len(x)):
        if not (done[t] and np.isfinite(x[t] + y[t])):
            continue
        if cluster[t] != state[0]:
            for i in range(TERMS):
                for j in range(TERMS):
                    sums[i, j] += unit[i] * unit[j]
                sums[TERMS, i] += unit[i]
            unit[:] = 0
            state[0] = cluster[t]
            state[1] += 1
        a, b = x[t] - origin[0], y[t] - origin[1]
        for i, term in enumerate((1.0, a, b, a * a, a * b, b * b)):
            unit[i] += term
