"""From held-out values to an interval's ends. Arrays have a row for each trial."""

from typing import NamedTuple, Self

import numpy as np

from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.measures.base import MeanMeasure, Measure, mean_where_defined
from simlab.science.numerics.arrays import Floats, row_sums

Ends = tuple[Floats, Floats]


class Losses(NamedTuple):
    """Of a measure's terms in each group of held-out points, as (trials, groups) arrays."""

    points: Floats
    """Or, of subjects, as many equally large ones as would be as precise."""
    mean: Floats
    variance: Floats
    """With the divisor `points`. Of subjects, it is that between them."""

    @classmethod
    @np.errstate(invalid="ignore")
    def of(cls, measure: Measure, responses: Responses, sample: Sample) -> Self:
        assert isinstance(measure, MeanMeasure)
        terms, among = np.asarray(measure.terms(responses)), measure.among(responses)
        mean = responses.mean(terms, among)
        if sample.groups is not None:
            weights = np.broadcast_to(responses.weights * among, responses.shape)
            gaps = sample.subject_totals(np.where(weights, weights * (terms - mean[:, None]), 0))
            sizes = sample.subject_totals(weights)
            total, spread = sizes.sum(axis=1), (sizes**2).sum(axis=1)
            return cls(np.nan_to_num(total**2 / spread), mean, (gaps**2).sum(axis=1) / spread)
        squares = mean if terms.dtype == bool else responses.mean(terms**2, among)
        return cls(responses.total(among), mean, (squares - mean**2).clip(min=0))

    def pooled(self) -> "Losses":
        """All the groups as one; each array is then (trials,)."""
        points = row_sums(self.points)
        mean = row_sums(np.nan_to_num(self.points * self.mean)) / points
        squares = self.points * (self.variance + (self.mean - mean[:, None]) ** 2)
        return Losses(points, mean, row_sums(np.nan_to_num(squares)) / points)


def normal_quantile(level: float) -> float:
    from scipy.special import ndtri

    return float(ndtri((1 + level) / 2))


def around(centre: Floats, half_width: Floats) -> Ends:
    return centre - half_width, centre + half_width


@np.errstate(invalid="ignore", divide="ignore")
def wald(tested: Losses, level: float) -> Ends:
    points, mean, variance = tested.pooled()
    return around(mean, normal_quantile(level) * np.sqrt(variance / points))


@np.errstate(invalid="ignore", divide="ignore")
def wilson(share: Floats, points: Floats, level: float) -> Ends:
    """For a share (Wilson 1927)."""
    pull = normal_quantile(level) ** 2 / points
    half_width = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = around((share + pull / 2) / (1 + pull), half_width / (1 + pull))
    return np.minimum(low, share), np.maximum(high, share)  # rounding must not exclude 0 or 1


@np.errstate(invalid="ignore", divide="ignore")
def mean_of_splits(by_split: Floats, overlap: float) -> tuple[Floats, Floats, Floats]:
    """The mean, its standard error and the degrees of freedom (Nadeau and Bengio 2003).

    `overlap` is the tests for each training point. Splits without a value are left out.
    """
    splits, mean = np.isfinite(by_split).sum(axis=1), mean_where_defined(by_split)
    variance = mean_where_defined((by_split - mean[:, None]) ** 2) * splits / (splits - 1)
    return mean, np.sqrt(variance * (1 / splits + overlap)), splits - 1


def corrected_t(by_split: Floats, overlap: float, level: float) -> Ends:
    from scipy.special import stdtrit

    mean, spread, freedom = mean_of_splits(by_split, overlap)
    return around(mean, stdtrit(freedom, (1 + level) / 2) * spread)


def conservative_z(whole: Floats, halves: Floats, level: float) -> Ends:
    """Nadeau and Bengio (2003). `halves` has the same estimate in each, (trials, halvings, 2)."""
    variance = mean_where_defined((halves[..., 0] - halves[..., 1]) ** 2) / 2
    return around(whole, normal_quantile(level) * np.sqrt(variance))


@np.errstate(invalid="ignore", divide="ignore")
def nested_cv(outer: Losses, inner: Losses, folds: int, level: float) -> Ends:
    """Bates, Hastie and Tibshirani (2024). There is a group for each fold of each partition."""
    all_outer, all_inner = outer.pooled(), inner.pooled()
    squares = (inner.mean - outer.mean) ** 2 - outer.variance / (outer.points - 1)
    mse = (folds - 1) / folds * mean_where_defined(squares)
    n = all_outer.points * folds / outer.points.shape[1]
    naive = np.sqrt(all_inner.variance * all_inner.points / (all_inner.points - 1) / n)
    spread = np.sqrt(mse.clip(min=0)).clip(naive, naive * folds**0.5)
    bias = (1 + (folds - 2) / folds) * (all_inner.mean - all_outer.mean)
    return around(all_inner.mean - bias, normal_quantile(level) * spread)
