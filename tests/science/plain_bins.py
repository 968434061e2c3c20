"""The discrete science again, a point at a time and in exact fractions.

A sample is a list of (bin, label). A rule maps a sample to a list of labels, one for each bin.
"""

from fractions import Fraction


def sizes(points):
    return [sum(label == k for _, label in points) for k in (0, 1)]


def histogram(bins, ties=0):
    def label(u, v):
        return ties if u == v else int(v > u)

    return lambda points: [label(points.count((i, 0)), points.count((i, 1))) for i in range(bins)]


def majority(bins):
    return lambda points: [int(sizes(points)[1] > sizes(points)[0])] * bins


def posterior(points, alpha, c, learns):
    """Dirichlet parameters by class, and the first two moments of c."""
    cells = [[a + points.count((i, k)) for i, a in enumerate(alpha[k])] for k in (0, 1)]
    if not isinstance(c, tuple):
        return cells, c, c * c
    a, b = (each + learns * size for each, size in zip(c, sizes(points), strict=True))
    return cells, a / (a + b), a * (a + 1) / ((a + b) * (a + b + 1))


def obc(alpha, c, learns):
    def fit(points):
        (p, q), mean, _ = posterior(points, alpha, c, learns)
        return [int(mean * a / sum(p) < (1 - mean) * b / sum(q)) for a, b in zip(p, q, strict=True)]

    return fit


def vote(classifiers, bins):
    return [int(2 * sum(each[i] for each in classifiers) > len(classifiers)) for i in range(bins)]


def jackknife(base, bins):
    return lambda points: vote([base(rest) for rest, _ in leave_one_out(points)], bins)


def leave_one_out(points):
    return [(points[:i] + points[i + 1 :], [points[i]]) for i in range(len(points))]


def split(points, weights):
    training = [point for point, weight in zip(points, weights, strict=True) for _ in range(weight)]
    return training, [point for point, weight in zip(points, weights, strict=True) if not weight]


def error_rate(rule, splits, c=None):
    tested = [(y, rule(training)[x] != y) for training, test in splits for x, y in test]
    if not tested:
        return float("nan")
    by_class = [[wrong for y, wrong in tested if y == k] for k in (0, 1)]
    if c is None or not all(by_class):
        return sum(wrong for _, wrong in tested) / len(tested)
    return sum(w * sum(each) / len(each) for w, each in zip((c, 1 - c), by_class, strict=True))


def boot632plus(rule, points, splits):
    resub, zero = error_rate(rule, [(points, points)]), error_rate(rule, splits)
    labels = rule(points)
    gamma = sum(labels[x] != y for x, _ in points for _, y in points) / len(points) ** 2
    capped = min(zero, gamma)
    rate = (capped - resub) / (gamma - resub) if capped > resub and gamma > resub + 1e-12 else 0
    correction = (capped - resub) * 0.368 * 0.632 * rate / (1 - 0.368 * rate)
    return 0.368 * resub + 0.632 * zero + correction


def true_error_moments(labels, points, alpha, c, learns):
    """The posterior mean and variance of the true error, from the Dirichlet's raw moments."""
    cells, c1, c2 = posterior(points, alpha, c, learns)
    first, second = [], []
    for k, row in enumerate(cells):
        wrong, total = [i for i, label in enumerate(labels) if label != k], sum(row)
        first.append(Fraction(sum(row[i] for i in wrong)) / total)
        products = sum(row[i] * (row[j] + (i == j)) for i in wrong for j in wrong)
        second.append(Fraction(products) / (total * (total + 1)))
    mean = c1 * first[0] + (1 - c1) * first[1]
    square = c2 * second[0] + 2 * (c1 - c2) * first[0] * first[1] + (1 - 2 * c1 + c2) * second[1]
    return mean, square - mean**2
