"""The exact engine equals brute force."""

from collections import Counter
from fractions import Fraction
from itertools import permutations, product
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simlab
from simlab.science.core.bins import CountedSample
from simlab.science.core.samples import Sample
from simlab.science.estimators.trained import Trained
from simlab.science.numerics.streams import Streams
from simlab.spec.study import prepare
from tests.science import plain_bins as plain
from tests.science.exact import enumeration as brute
from tests.science.exact.enumeration import cases, spec_of

pytestmark = pytest.mark.slow

ONE = Fraction(1)


def assert_metrics(summary, expected):
    for name, value in expected.items():
        assert summary[name].item() == pytest.approx(value, abs=1e-10), name


@given(cases(), st.booleans())
def test_every_metric_of_every_rule(case, is_flat):
    bins, learns = len(case["p"]), case["n0"] is None
    flat = [[ONE] * bins] * 2
    alpha = flat if is_flat else [[Fraction(i + 1, 2) for i in range(bins)], [2 * ONE] * bins]
    c = (ONE, ONE) if learns else case["c"]
    rules = {
        "histogram": plain.histogram(bins),
        "ties1": plain.histogram(bins, 1),
        "obc": plain.obc(alpha, c, learns),
        "max_mean_accuracy": plain.obc(flat, case["c"], False),
        "jackknife": plain.jackknife(plain.histogram(bins), bins),
        "majority": plain.majority(bins),
    }
    ties1 = {"kind": "histogram", "ties": 1, "name": "ties1"}
    spec = spec_of(case, [ties1 if r == "ties1" else r for r in rules], ["resub", "loo", "bayes"])
    alpha0, alpha1 = np.array(alpha, float).tolist()
    summary = simlab.exact(
        spec | {"prior": {"kind": "dirichlet", "alpha0": alpha0, "alpha1": alpha1}}
    )
    for name, rule in rules.items():
        outcomes = {"resub": [], "loo": [], "bayes": []}
        for points, chance in brute.samples(case):
            labels = rule(points)
            bayes, _ = plain.true_error_moments(labels, points, alpha, c, learns)
            for key, value in (brute.counting_estimates(rule, points) | {"bayes": bayes}).items():
                outcomes[key].append((brute.true_error(case, labels), value, chance))
        for estimator, triples in outcomes.items():
            assert_metrics(summary.sel(rule=name, estimator=estimator), brute.metrics(triples))
    every_classifier = product((0, 1), repeat=bins)
    best = min(brute.true_error(case, labels) for labels in every_classifier)
    assert_metrics(summary, {"optimal_error_mean": float(best)})


@given(cases())
def test_the_approximate_variance_takes_bins_as_independent(case):
    rule, bins = plain.histogram(len(case["p"])), range(len(case["p"]))
    says1 = sum(np.array(rule(points)) * chance for points, chance in brute.samples(case))
    none = brute.true_error(case, [0 for _ in bins])
    gaps = np.array([brute.true_error(case, [i == j for j in bins]) - none for i in bins])
    expected = float((gaps**2 * says1 * (1 - says1)).sum())
    assert_metrics(simlab.exact(spec_of(case, ["histogram"])), {"true_variance_approx": expected})


@given(cases())
def test_random_ties(case):
    bins, outcomes = len(case["p"]), []
    for points, chance in brute.samples(case):
        choices = zip(*(plain.histogram(bins, ties)(points) for ties in (0, 1)), strict=True)
        for labels in product(*choices):
            resub = plain.error_rate(lambda _, labels=labels: labels, [(points, points)])
            outcomes.append((brute.true_error(case, labels), resub, chance / 2**bins))
    summary = simlab.exact(spec_of(case, [{"kind": "histogram", "ties": "random"}], ["resub"]))
    assert_metrics(summary, brute.metrics(outcomes))


@given(cases(most_points=6))
def test_the_joint_law(case):
    rule = plain.histogram(len(case["p"]))
    expected = Counter()
    for points, chance in brute.samples(case):
        true = round(float(brute.true_error(case, rule(points))), 9)
        for name, estimate in brute.counting_estimates(rule, points).items():
            expected[name, true, round(estimate, 9)] += chance
    law = simlab.exact_joint(spec_of(case, ["histogram"], ["resub", "loo"]))
    found = {
        (row.estimator, round(row.true_error, 9), round(row.estimated_error, 9)): row.probability
        for row in law.itertuples()
    }
    assert len(found) == len(law)
    assert found == pytest.approx({key: float(p) for key, p in expected.items()}, abs=1e-10)


def bootstrap_weights(points, stratify):
    pools = [
        [j for j, other in enumerate(points) if not stratify or other[1] == label]
        for _, label in points
    ]
    return [[drawn.count(j) for j in range(len(points))] for drawn in product(*pools)]


def fold_weights(points, folds, stratify):
    for order in permutations(range(len(points))):
        if not stratify or [points[i][1] for i in order] == sorted(label for _, label in points):
            for fold in range(folds):
                yield [int(order.index(i) % folds != fold) for i in range(len(points))]


@settings(max_examples=25)
@given(cases(most_points=4, least_points=2), st.booleans(), st.integers(2, 4), st.integers(0, 1))
def test_resampling_over_all_splits(case, stratify, folds, ties):
    folds, bins = min(folds, case["n"]), len(case["p"])
    cv = {"kind": "cv", "folds": folds, "repeats": "all", "stratify": stratify}
    boot = {"kind": "boot632", "resamples": "all"}
    spec = spec_of(case, [{"kind": "histogram", "ties": ties}], [cv, boot])
    (cell,), rule = prepare(spec).cells, plain.histogram(bins, ties)
    outcomes = {"cv": [], "boot632": []}
    for points, chance in brute.samples(case):
        over_folds, zero = (
            plain.error_rate(rule, [plain.split(points, each) for each in weights])
            for weights in (fold_weights(points, folds, stratify), bootstrap_weights(points, False))
        )
        estimates = over_folds, 0.368 * plain.error_rate(rule, [(points, points)]) + 0.632 * zero
        features, labels = np.array(points, np.int32).T[:, None].copy()
        streams = Streams.at("test", np.arange(1))
        sample = CountedSample.of(Sample(features, labels == 1, streams, bins=bins))
        for estimator, expected in zip(cell.estimators, estimates, strict=True):
            found = estimator.estimate(Trained(cell.rules[0], sample, cell.setting))
            assert found.item() == pytest.approx(expected, abs=1e-12)
            outcomes[estimator.kind].append(
                (brute.true_error(case, rule(points)), expected, chance)
            )
    summary = simlab.exact(spec)
    for name, triples in outcomes.items():
        assert_metrics(summary.sel(estimator=name), brute.metrics(triples))


@settings(max_examples=25)
@given(cases(most_points=4), st.booleans(), st.integers(1, 6))
def test_the_expected_error_of_bagging(case, stratify, members):
    bins, expected = len(case["p"]), 0
    rule = plain.histogram(bins)
    for points, chance in brute.samples(case):
        fits = [rule(plain.split(points, w)[0]) for w in bootstrap_weights(points, stratify)]
        votes = np.mean(fits, axis=0)
        wins = sum(
            comb(members, k) * votes**k * (1 - votes) ** (members - k)
            for k in range(members // 2 + 1, members + 1)
        )
        for labels in product((0, 1), repeat=bins):
            likelihood = np.where(labels, wins, 1 - wins).prod()
            expected += float(chance * brute.true_error(case, labels)) * likelihood
    bagging = {"kind": "bagging", "members": members, "stratify": stratify}
    assert_metrics(simlab.exact(spec_of(case, [bagging])), {"true_mean": expected})


def polya_samples(alpha, c, n, n0):
    """Each sample, with its probability under the prior."""

    def rising(a, k):
        return prod(a + i for i in range(k))

    keys = {(i, k): 1 for k in (0, 1) for i in range(len(alpha[0]))}
    for points, ways in brute.multisets(keys, n):
        size0, size1 = sizes = plain.sizes(points)
        if n0 is not None:
            chance = Fraction(size0 == n0, comb(n, n0))
        elif isinstance(c, tuple):
            chance = rising(c[0], size0) * rising(c[1], size1) / rising(sum(c), n)
        else:
            chance = c**size0 * (1 - c) ** size1
        chance *= ways * prod(rising(alpha[k][i], points.count((i, k))) for i, k in keys)
        if chance:
            yield points, chance / prod(map(rising, map(sum, alpha), sizes))


@given(cases(), st.booleans())
def test_averages_over_a_dirichlet_model(case, c_is_known):
    alpha = [[Fraction(w + 1, 2) for w in case[key]] for key in "pq"]
    c, learns = case["c"] if c_is_known else (ONE, 3 * ONE), case["n0"] is None
    alpha0, alpha1 = np.array(alpha, float).tolist()
    model = {"kind": "dirichlet", "alpha0": alpha0, "alpha1": alpha1}
    model["c"] = float(c) if c_is_known else {"beta": [1, 3]}
    rules = {"histogram": plain.histogram(len(alpha0)), "obc": plain.obc(alpha, c, learns)}
    summary = simlab.exact(spec_of(case, list(rules), ["loo"]) | {"model": model})
    for name, rule in rules.items():
        outcomes = []
        for points, chance in polya_samples(alpha, c, case["n"], case["n0"]):
            mean, variance = plain.true_error_moments(rule(points), points, alpha, c, learns)
            loo = brute.counting_estimates(rule, points)["loo"]
            # Two points with the posterior's mean and variance have its second moments.
            outcomes += [(mean + sign * variance**0.5, loo, chance / 2) for sign in (-1, 1)]
        assert_metrics(summary.sel(rule=name), brute.metrics(outcomes))
