"""The scores of linear and quadratic classifiers."""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, fused, kernel, summing

_TILE = 256  # points whose scores fit the first-level cache


@summing
def linear_labels(weights: Floats, offset: Floats, features: Floats) -> Bools:
    """`weights` is (trials, sets, d). Returns (trials, points, sets)."""
    trials, sets, d = weights.shape
    labels = np.empty((trials, features.shape[1], sets), np.bool_)
    for t in range(trials):
        for i in range(features.shape[1]):
            for s in range(sets):
                score = 0.0
                for j in range(d):
                    score += weights[t, s, j] * features[t, i, j]
                labels[t, i, s] = score > -offset[t, s]
    return labels


@fused
def voted_labels(weights: Floats, offset: Floats, votes: Ints, features: Floats) -> Bools:
    """The majority of linear classifiers; `weights` is (members, trials, sets, d)."""
    members, trials, sets, d = weights.shape
    points = features.shape[1]
    labels = np.empty((trials, points, sets), np.bool_)
    x, score, lead = np.empty((d, _TILE)), np.empty(_TILE), np.empty(_TILE)
    for t in range(trials):
        for start in range(0, points, _TILE):
            size = min(_TILE, points - start)
            for i in range(size):
                for j in range(d):
                    x[j, i] = features[t, start + i, j]
            for s in range(sets):
                lead[:size] = 0
                for m in range(members):
                    score[:size] = 0
                    for j in range(d):
                        weight = weights[m, t, s, j]
                        for i in range(size):
                            score[i] += weight * x[j, i]
                    bar, vote = -offset[m, t, s], np.float64(votes[m, t, s])
                    for i in range(size):
                        lead[i] += vote if score[i] > bar else -vote
                for i in range(size):
                    labels[t, start + i, s] = lead[i] > 0
    return labels


@fused
def quadratic_labels(quadratic: Floats, weights: Floats, offset: Floats, features: Floats) -> Bools:
    """`quadratic` is (trials, sets, d, d). Returns (trials, points, sets)."""
    trials, sets, d = weights.shape
    points = features.shape[1]
    labels = np.empty((trials, points, sets), np.bool_)
    x, slope, score = np.empty((d, points)), np.empty(points), np.empty(points)
    for t in range(trials):
        for i in range(points):
            for j in range(d):
                x[j, i] = features[t, i, j]
        for s in range(sets):
            score[:] = offset[t, s]
            for j in range(d):
                linear, square = weights[t, s, j], quadratic[t, s, j, j]
                for i in range(points):
                    slope[i] = linear + square * x[j, i]
                for k in range(j):
                    cross = quadratic[t, s, j, k] + quadratic[t, s, k, j]
                    for i in range(points):
                        slope[i] += cross * x[k, i]
                for i in range(points):
                    score[i] += slope[i] * x[j, i]
            for i in range(points):
                labels[t, i, s] = score[i] > 0
    return labels


@kernel
def gather(features: Floats, selected: Ints) -> Floats:
    """(trials · sets, points, k): each set's own columns of its trial's points."""
    trials, sets, k = selected.shape
    out = np.empty((trials * sets, features.shape[1], k))
    for t in range(trials):
        for i in range(features.shape[1]):
            for s in range(sets):
                for j in range(k):
                    out[t * sets + s, i, j] = features[t, i, np.uint32(selected[t, s, j])]
    return out
