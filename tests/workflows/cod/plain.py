"""The CoD as the paper defines it, point by point and in fractions."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def mistakes(rows, labels, estimator):
    counts, wrong = Counter(zip(rows, labels, strict=True)), 0
    for row, label in zip(rows, labels, strict=True):
        votes = [counts[row, 0], counts[row, 1]]
        votes[label] -= estimator == "loo"
        wrong += (votes[1] > votes[0]) != label
    return wrong


def cod(frame, target, predictors, estimator):
    if not predictors:
        return Fraction(0)
    labels = (frame[target] == frame[target].max()).astype(int).tolist()
    rows = list(zip(*(frame[name].tolist() for name in predictors), strict=True))
    return 1 - Fraction(mistakes(rows, labels, estimator), min(Counter(labels).values()))


def ranking(frame, target, size, estimator, top):
    """(predictors, CoD, IMP score), best first and otherwise in the table's order."""
    sets = combinations(frame.columns.drop(target), size)
    scored = [(each, cod(frame, target, each, estimator)) for each in sets]
    rows = []
    for each, value in sorted(scored, key=lambda pair: -pair[1])[:top]:
        subsets = (subset for kept in range(size) for subset in combinations(each, kept))
        highest = max(cod(frame, target, subset, estimator) for subset in subsets)
        rows.append((each, float(value), float(value - highest)))
    return rows
