"""Ranking features by their pooled t statistics, or by F for more than two classes."""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, Ints, kernel

# A sum of squares this far below the terms that made it has lost too many digits.
_CANCELLED = 1e-6


@kernel
def highest_t(features: Floats, labels: Bools, weights: Ints, count: int) -> Ints:
    """(trials, sets, count): the features of highest |t| in each set, best first."""
    trials, n, sets = weights.shape
    d = features.shape[2]
    selected = np.empty((trials, sets, count), np.int64)
    whole, sums, score = np.empty((3, d)), np.empty((3, d)), np.empty(d)
    sizes = np.empty(2)
    for t in range(trials):
        x = features[t]
        whole[:] = 0
        for i in range(n):
            _add_point(whole, x, i, 1 if labels[t, i] else 0, 1.0)
        for s in range(sets):
            # A set differs from the whole sample in few points, so only those are visited.
            sizes[:] = 0
            for row in range(3):
                for j in range(d):
                    sums[row, j] = whole[row, j]
            for i in range(n):
                label = 1 if labels[t, i] else 0
                sizes[label] += weights[t, i, s]
                if weights[t, i, s] != 1:
                    _add_point(sums, x, i, label, weights[t, i, s] - 1.0)
            if sizes[0] == 0 or sizes[1] == 0:
                score[:] = 0
            elif _score(sums, whole[2], sizes[0], sizes[1], score):
                for j in range(d):
                    if score[j] < 0:
                        score[j] = _careful_score(x[:, j], labels[t], weights[t, :, s])
            _keep_highest(score, selected[t, s])
    return selected


@kernel
def highest_f(features: Floats, labels: Ints, weights: Ints, count: int, classes: int) -> Ints:
    """The same for any number of classes: by the squares between them over those within."""
    trials, n, sets = weights.shape
    d = features.shape[2]
    selected = np.empty((trials, sets, count), np.int64)
    sizes, means, within, score = (
        np.empty(classes),
        np.empty((classes, d)),
        np.empty(d),
        np.empty(d),
    )
    for t in range(trials):
        for s in range(sets):
            sizes[:], means[:], within[:], score[:] = 0, 0, 0, 0
            for i in range(n):
                if weights[t, i, s]:
                    # A running mean, which leaves a constant feature no rounding error.
                    label, weight = labels[t, i], np.float64(weights[t, i, s])
                    sizes[label] += weight
                    share, mean, point = weight / sizes[label], means[label], features[t, i]
                    for j in range(d):
                        step = point[j] - mean[j]
                        mean[j] += share * step
                        within[j] += weight * (1 - share) * step * step
            for y in range(classes):
                for z in range(y):
                    for j in range(d):
                        score[j] += sizes[y] * sizes[z] * (means[y, j] - means[z, j]) ** 2
            for j in range(d):
                score[j] = score[j] / within[j] if score[j] else 0.0
            _keep_highest(score, selected[t, s])
    return selected


@kernel
def _add_point(sums: Floats, x: Floats, i: int, label: int, weight: float) -> None:
    """The rows of `sums` are each class's sum and the sum of squares, about the first point."""
    own, squares, point, origin = sums[label], sums[2], x[i], x[0]
    for j in range(len(point)):
        value = point[j] - origin[j]
        own[j] += weight * value
        squares[j] += weight * value * value


@kernel
def _score(sums: Floats, magnitude: Floats, n0: float, n1: float, score: Floats) -> bool:
    """Fill `score` with a multiple of t², or −1 where rounding spoils it. Says if it does."""
    share0, share1, spoilt = 1 / n0, 1 / n1, 0
    for j in range(len(score)):
        mean0, mean1 = sums[0, j] * share0, sums[1, j] * share1
        within = sums[2, j] - sums[0, j] * mean0 - sums[1, j] * mean1
        lost = within < _CANCELLED * magnitude[j]
        score[j] = -1.0 if lost else (mean1 - mean0) ** 2 / max(within, 1e-300)
        spoilt += lost
    return spoilt > 0


@kernel
def _careful_score(values: Floats, labels: Bools, weights: Ints) -> float:
    """The same score from the set's own points alone."""
    means, seen, within = np.zeros(2), np.zeros(2), 0.0
    for i in range(len(values)):
        if weights[i]:
            label = np.int64(labels[i])
            seen[label] += weights[i]
            step = values[i] - means[label]
            means[label] += step * (weights[i] / seen[label])
            within += weights[i] * step * (values[i] - means[label])
    gap = (means[1] - means[0]) ** 2
    return gap / within if within > 0 else np.inf if gap > 0 else 0.0


@kernel
def _keep_highest(score: Floats, best: Ints) -> None:
    """Fill `best` with the places of the highest scores. The earlier of two equals comes first."""
    kept, bar = 0, -1.0
    for j in range(len(score)):
        if score[j] > bar or kept < len(best):
            kept = min(kept + 1, len(best))
            place = kept - 1
            while place > 0 and score[j] > score[best[place - 1]] * (1 + 1e-10):
                best[place] = best[place - 1]
                place -= 1
            best[place] = j
            bar = score[best[kept - 1]] * (1 + 1e-10)
