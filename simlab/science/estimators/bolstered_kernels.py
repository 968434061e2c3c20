"""Distances between the points of a class."""

import numpy as np

from simlab.science.numerics.arrays import Bools, Floats, summing


@summing
def neighbour_distances(x: Floats, labels: Bools) -> Floats:
    """(trials, 2): the mean distance from a point to the nearest other of its class, or 0."""
    trials, n, d = x.shape
    totals, nearest = np.zeros((trials, 2)), np.empty(n)
    for t in range(trials):
        nearest[:] = np.inf
        for i in range(n):
            for other in range(i):
                if labels[t, i] == labels[t, other]:
                    squared = 0.0
                    for j in range(d):
                        squared += (x[t, i, j] - x[t, other, j]) ** 2
                    nearest[i] = min(nearest[i], squared)
                    nearest[other] = min(nearest[other], squared)
        n1 = labels[t].sum()
        for i in range(n):
            size = n1 if labels[t, i] else n - n1
            if size > 1:
                totals[t, np.uint8(labels[t, i])] += np.sqrt(nearest[i]) / size
    return totals
