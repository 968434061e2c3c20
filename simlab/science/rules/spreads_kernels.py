"""The mean and the spread of each feature in each training set."""

import numpy as np

from simlab.science.numerics.arrays import Floats, Ints, fused


@fused
def class_moments(
    features: Floats, labels: Ints, weights: Ints, classes: int
) -> tuple[Floats, Floats, Floats]:
    """Sizes (trials, sets, classes), means (…, classes, d), and squares within classes (…, d).

    Sums are about a point of the class, so that a constant feature has no spread at all.
    """
    (trials, n, sets), d = weights.shape, features.shape[2]
    sizes, means = np.zeros((trials, sets, classes)), np.zeros((trials, sets, classes, d))
    squares, first = np.zeros((trials, sets, d)), np.zeros(classes, np.uint64)
    for t in range(trials):
        for s in range(sets):
            for i in range(n):
                if weights[t, i, s]:
                    label, weight = labels[t, i], np.float64(weights[t, i, s])
                    if not sizes[t, s, label]:
                        first[label] = i
                    sizes[t, s, label] += weight
                    origin = first[label]
                    for j in range(d):
                        gap = features[t, i, j] - features[t, origin, j]
                        means[t, s, label, j] += weight * gap
                        squares[t, s, j] += weight * gap * gap
            for label in range(classes):
                if sizes[t, s, label]:
                    origin, size = first[label], sizes[t, s, label]
                    for j in range(d):
                        total = means[t, s, label, j]
                        squares[t, s, j] -= total * (total / size)
                        means[t, s, label, j] = features[t, origin, j] + total / size
    return sizes, means, squares
