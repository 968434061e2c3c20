"""From the differences between two rules to two-sided p-values. There is a row for each trial."""

import numpy as np

from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.intervals.formulas import mean_of_splits
from simlab.science.numerics.arrays import Bools, Floats, midranks, row_sums

_ROUNDING = 1e-12  # of a difference, which must not pass for one


def sign_test(differences: Floats) -> Floats:
    from scipy.special import bdtr

    above, below = (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
    return (2 * bdtr(np.minimum(above, below), above + below, 0.5)).clip(max=1)


def resampled_t(differences: Floats, overlap: float) -> Floats:
    return _t_test(*mean_of_splits(differences, overlap))


def dietterich_t(differences: Floats) -> Floats:
    """Dietterich (1998), from (trials, 5, 2) differences."""
    return _t_test(differences[:, 0, 0], np.sqrt(_variance(differences)), 5)


def alpaydin_f(differences: Floats) -> Floats:
    """Alpaydin (1999), from the same."""
    from scipy.special import fdtrc

    size = np.sqrt(row_sums(differences.reshape(-1, 10) ** 2) / 10)
    return fdtrc(10, 5, _ratio(size, np.sqrt(_variance(differences))) ** 2)


@np.errstate(invalid="ignore", divide="ignore")
def delong(own: Responses, other: Responses, sample: Sample) -> Floats:
    """DeLong, DeLong and Clarke-Pearson (1988), in Obuchowski's (1997) form for subjects.

    Each class needs two subjects, or there is no p-value.
    """
    from scipy.special import ndtr

    members = [(own.weights > 0)[..., 0] & (own.labels[..., 0] == label) for label in range(2)]
    gaps = _placements(own, members) - _placements(other, members)
    difference = row_sums(gaps * members[1]) / members[1].sum(axis=1)
    terms, corrections, present = [], [], []
    for each in members:
        centred = each * (gaps - difference[:, None]) / each.sum(axis=1, keepdims=True)
        totals = sample.subject_totals(np.stack([centred, each], axis=2))
        terms.append(totals[..., 0])
        present.append(totals[..., 1] > 0)
    for subjects in (*present, present[0] | present[1]):
        count = subjects.sum(axis=1)
        corrections.append(np.where(count > 1, count / (count - 1), np.nan))
    products = terms[0] ** 2, terms[1] ** 2, 2 * terms[0] * terms[1]
    variance = sum(by * row_sums(each) for by, each in zip(corrections, products, strict=True))
    return 2 * ndtr(-abs(_ratio(difference, np.sqrt(np.maximum(variance, 0)))))


def _placements(responses: Responses, members: list[Bools]) -> Floats:
    """The share of the other class that each tested point is ranked rightly against."""
    scores = responses.values[..., 0].astype(float).clip(*np.finfo(float).max * np.array([-1, 1]))

    def ranks(among: Bools) -> Floats:
        return midranks(np.where(among, scores, np.inf))

    overall = ranks(members[0] | members[1])
    size0, size1 = (each.sum(axis=1, keepdims=True) for each in members)
    of_class0 = 1 - (overall - ranks(members[0])) / size1
    return np.where(members[1], (overall - ranks(members[1])) / size0, of_class0)


def _variance(differences: Floats) -> Floats:
    """Between the two folds of a repeat, on average."""
    return row_sums((differences[..., 0] - differences[..., 1]) ** 2) / 10


def _t_test(difference: Floats, spread: Floats, freedom: Floats | int) -> Floats:
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -abs(_ratio(difference, spread)))


@np.errstate(invalid="ignore", divide="ignore")
def _ratio(difference: Floats, spread: Floats) -> Floats:
    """No difference is no evidence, even with no spread."""
    return np.where((abs(difference) < _ROUNDING) & ~np.isnan(spread), 0, difference / spread)
