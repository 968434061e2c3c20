"""Loops over bin counts. The innermost axis runs over trials or sets, so that they vectorise."""

from typing import Any

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, kernel
from simlab.science.numerics.vector_memory import load_part, store_part
from simlab.science.numerics.vectors import WIDTH, cast, where

# Products of a few rounded numbers that are equal on paper differ by far less than this.
TIE_MARGIN = 1e-14
_TILE = 2048  # columns whose sums fit the nearest cache


@kernel
def add_labelled(labels: Ints, label: int, weights: Any, out: Any) -> None:
    """Sum the weights of the bins that have a label into `out`, (columns,).

    The labels are (bins, columns), and the weights likewise or with one column.
    """
    (bins, columns), zero = labels.shape, cast(0, weights.dtype)
    for t in range(0, columns, WIDTH):
        found = zero
        if weights.shape[1] == 1:
            for i in range(bins):
                found += where(load_part(labels, (i, t), 0) == label, weights[i, 0], zero)
        else:
            for i in range(bins):
                has_label = load_part(labels, (i, t), 0) == label
                found += where(has_label, load_part(weights, (i, t), 0), zero)
        store_part(out, t, found)


@kernel
def least_risk(by_class: tuple[Ints, ...], alpha: Floats, scales: Floats, gains: Floats) -> Ints:
    """The label i of the greatest Σ (count + alpha)·scale·gains[y, i] over the classes y.

    No gain is negative. Ties go to the lowest label.
    """
    classes, (bins, columns) = len(by_class), by_class[0].shape
    out, gain, best = np.zeros((bins, columns), np.uint8), np.empty(_TILE), np.empty(_TILE)
    for start in range(0, columns, _TILE):
        size = min(_TILE, columns - start)
        for i in range(bins):
            labels = out[i, start:]
            best[:] = -1
            for label in range(classes):
                gain[:] = 0
                for y in range(classes):
                    count, scale, prior, worth = (
                        by_class[y][i, start:],
                        scales[y, start:],
                        alpha[y, i],
                        gains[y, label],
                    )
                    for t in range(size if worth else 0):
                        gain[t] += (count[t] + prior) * scale[t] * worth
                own = np.uint8(label)
                for t in range(size):
                    labels[t] = own if gain[t] > best[t] * (1 + TIE_MARGIN) else labels[t]
                    best[t] = max(best[t], gain[t])
    return out


@kernel
def bayes_errors(c: Floats, p: Floats, q: Floats) -> Floats:
    out = np.zeros(len(c))
    for i in range(len(p)):
        for t in range(len(c)):
            out[t] += min(c[t] * p[i, t], (1 - c[t]) * q[i, t])
    return out


@kernel
def class1_is_likelier(
    u: Ints, v: Ints, n0: Ints, n1: Ints, alpha: Floats, totals: Floats, odds: tuple[float, ...]
) -> Bools:
    """Dougherty and Dalton, eq. 17, with the denominators multiplied out."""
    (bins, columns), (a, b, per_point) = u.shape, odds
    out, scale0, scale1 = np.empty((bins, columns), np.bool_), np.empty(_TILE), np.empty(_TILE)
    for start in range(0, columns, _TILE):
        size0, size1 = n0[start : start + _TILE], n1[start:]
        for t in range(len(size0)):
            scale0[t] = (a + per_point * size0[t]) * (size1[t] + totals[1]) * (1 + TIE_MARGIN)
            scale1[t] = (b + per_point * size1[t]) * (size0[t] + totals[0])
        for i in range(bins):
            alpha0, alpha1 = alpha[0, i], alpha[1, i]
            count0, count1, says1 = u[i, start:], v[i, start:], out[i, start:]
            for t in range(len(size0)):
                says1[t] = (count1[t] + alpha1) * scale1[t] > (count0[t] + alpha0) * scale0[t]
    return out


@kernel
def list_points(by_class: tuple[Ints, ...], n: int) -> tuple[Ints, Ints]:
    """The bin and the label of each point, in order of class and bin."""
    bins, trials = by_class[0].shape
    features, labels = np.empty((trials, n), np.int32), np.empty((trials, n), np.uint8)
    # Counting the cells that end before each point avoids a branch that cannot be predicted.
    endings = np.empty(n + 1, np.int32)
    label_of, bin_of = np.divmod(np.arange(len(by_class) * bins), bins)
    for t in range(trials):
        endings[:] = 0
        point = np.uint64(0)
        for counts in by_class:
            for i in range(bins):
                point += np.uint64(counts[i, t])
                endings[point] += 1
        cell = 0
        for j in range(n):
            cell += endings[j]
            features[t, j], labels[t, j] = bin_of[np.uint64(cell)], label_of[np.uint64(cell)]
    return features, labels


@kernel
def column_sums(counts: Ints) -> Ints:
    totals = np.zeros(counts.shape[1], counts.dtype)
    for i in range(len(counts)):
        for t in range(len(totals)):
            totals[t] += counts[i, t]
    return totals


@kernel
def tally(features: Ints, labels: Bools, weights: Ints, counts: Ints) -> None:
    """Add the weights (trials, n, sets) to `counts` (classes, bins, trials, sets)."""
    trials, n, sets = weights.shape
    for t in range(trials):
        for i in range(n):
            label, cell = np.uint8(labels[t, i]), np.uint32(features[t, i])
            for s in range(sets):
                counts[label, cell, t, s] += weights[t, i, s]


@kernel
def look_up(table: Bools, features: Ints) -> Bools:
    """(trials, points, sets) labels from a table (bins, trials, sets)."""
    trials, points = features.shape
    out = np.empty((trials, points, table.shape[2]), table.dtype)
    for t in range(trials):
        for i in range(points):
            cell = np.uint32(features[t, i])
            for s in range(table.shape[2]):
                out[t, i, s] = table[cell, t, s]
    return out
