"""Negative binomial variates, against SciPy's laws."""

import numpy as np
import pytest
from scipy import special, stats

from simlab.science.numerics.count_kernels import negative_binomials, poisson_quantiles
from simlab.science.numerics.streams import Streams

MEANS = [1e-3, 0.4, 3, 9.99, 10, 14.5, 50, 2000, 3e6, 1e9]
DISPERSIONS = [0, 1e-7, 0.01, 0.3, 0.7, 1, 1.01, 4, 100]
LEVELS = np.r_[1e-4, 1e-3, np.linspace(0.02, 0.98, 49), 0.999, 0.9999]


def drawn(means, dispersions, points, first=0):
    seeds = Streams.at("counts", np.arange(first, first + points)).seeds
    terms = (np.array([each], np.float32) for each in (means, dispersions))
    places = np.arange(len(means), dtype=np.uint32)[None]
    return negative_binomials(seeds, np.ones(points), np.zeros(points, int), places, *terms)


def p_value(counts, mean, dispersion, levels=LEVELS):
    law = stats.poisson(mean)
    if dispersion:
        law = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean))
    cuts = np.unique(np.r_[0 if law.cdf(0) > 1e-4 else law.median(), law.ppf(levels)])
    cuts = cuts[law.sf(cuts) * len(counts) > 5]
    found = np.bincount(np.searchsorted(cuts, counts), minlength=len(cuts) + 1)
    return stats.chisquare(found, np.diff(np.r_[0, law.cdf(cuts), 1]) * len(counts)).pvalue


def test_the_law_is_negative_binomial_whatever_the_neighbours():
    means, dispersions = (each.ravel() for each in np.meshgrid(MEANS, DISPERSIONS))
    counts = drawn(means, dispersions, 100_000)
    assert (counts >= 0).all()
    assert (counts == counts.round()).all()
    p = [p_value(*each) for each in zip(counts.T, means, dispersions, strict=True)]
    assert min(p) > 1e-4
    assert stats.kstest(p, "uniform").pvalue > 1e-3
    correlations = np.corrcoef((counts > np.median(counts, axis=0))[:, means > 0.1].T)
    assert abs(np.triu(correlations, 1)).max() < 5 / len(counts) ** 0.5


@pytest.mark.parametrize(("mean", "dispersion"), [(0.5, 0), (10, 0), (11, 0), (8, 1), (300, 2)])
def test_the_tails_have_their_weight(mean, dispersion):
    counts = drawn([mean] * 100, [dispersion] * 100, 40_000).ravel()
    tails = np.array([1e-5, 1e-4, 2.0**-12, 1e-3, 1e-2])
    assert p_value(counts, mean, dispersion, np.r_[tails, 0.5, 1 - tails]) > 1e-3


@pytest.mark.parametrize("rate", [10.001, 10.7, 13, 19.3, 25, 40.5, 100, 1000.25])
def test_a_poisson_count_steps_where_its_distribution_function_does(rate):
    rate = float(np.float32(rate))
    counts = np.arange(3 * rate + 20) // 1
    below, above = special.pdtr(counts, rate), special.pdtrc(counts, rate)
    steps = np.where(below < 0.5, special.ndtri(below), -special.ndtri(above))
    is_tried = (steps > -6.7) & (steps < 5.5)  # further up, 1 − Φ has too few digits
    counts, steps = counts[is_tried], steps[is_tried]
    for nudge, expected in ((-1e-4, counts), (1e-4, counts + 1)):
        normals, out = np.resize(steps + nudge, 512).astype(np.float32), np.empty(512)
        room = np.zeros((2, 512), np.float32)
        poisson_quantiles(np.full(512, rate, np.float32), normals, 512, out, room)
        assert out[: len(counts)].tolist() == expected.tolist()


def test_the_genes_of_one_point_are_independent():
    (counts,) = drawn(np.full(10**6, 12), np.full(10**6, 0.4), 1)
    assert p_value(counts, 12, 0.4) > 1e-3
    for lag in (1, 2, 3, 16, 1024):
        pairs = np.minimum(counts[lag:], 30) * 31 + np.minimum(counts[:-lag], 30)
        table = np.bincount(pairs.astype(int)).reshape(31, 31)
        assert stats.chi2_contingency(table).pvalue > 1e-3


def test_a_gene_without_reads_has_none():
    assert not drawn([0, 0, 0, 1e-30], [0, 0.3, 50, 1], 50_000).any()


@pytest.mark.parametrize("genes", [1, 7, 700])
def test_a_count_does_not_depend_on_its_place_in_a_call(genes):
    terms = np.resize(MEANS, genes), np.resize(DISPERSIONS[::-1], genes)
    parts = [drawn(*terms, size, first) for first, size in ((0, 1), (1, 37), (38, 562))]
    assert np.array_equal(drawn(*terms, 600), np.vstack(parts))
