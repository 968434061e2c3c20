"""Every sample of a small study, listed one by one."""

from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import factorial, prod

import numpy as np
from hypothesis import strategies as st

from tests.science import plain_bins as plain


def multisets(masses, n):
    """Each multiset of n keys, with its multinomial probability."""
    for points in combinations_with_replacement(masses, n):
        ways = factorial(n) // prod(map(factorial, Counter(points).values()))
        if chance := ways * prod(masses[point] for point in points):
            yield list(points), chance


def samples(case):
    p, q = ([Fraction(w, sum(case[key])) for w in case[key]] for key in "pq")
    by_class = [{(i, k): mass for i, mass in enumerate(row)} for k, row in enumerate((p, q))]
    if case["n0"] is None:
        shares = case["c"], 1 - case["c"]
        masses = {key: shares[key[1]] * m for row in by_class for key, m in row.items()}
        yield from multisets(masses, case["n"])
        return
    halves = map(multisets, by_class, (case["n0"], case["n"] - case["n0"]))
    for (first, chance0), (second, chance1) in product(*halves):
        yield first + second, chance0 * chance1


def true_error(case, labels):
    p, q, c = case["p"], case["q"], case["c"]
    return sum(
        c * Fraction(a, sum(p)) if label else (1 - c) * Fraction(b, sum(q))
        for a, b, label in zip(p, q, labels, strict=True)
    )


def counting_estimates(rule, points):
    return {
        "resub": plain.error_rate(rule, [(points, points)]),
        "loo": plain.error_rate(rule, plain.leave_one_out(points)),
    }


def metrics(outcomes):
    """Of (true error, estimate, probability) triples."""
    true, estimate, chance = np.array(outcomes, float).T
    true_mean, estimate_mean = chance @ true, chance @ estimate
    (true_variance, covariance), (_, variance) = np.cov(true, estimate, aweights=chance, ddof=0)
    square = chance @ (estimate - true) ** 2
    found = {
        "true_mean": true_mean,
        "true_variance": true_variance,
        "estimate_mean": estimate_mean,
        "estimate_variance": variance,
        "bias": estimate_mean - true_mean,
        "deviation_variance": square - (estimate_mean - true_mean) ** 2,
        "rms": square**0.5,
    }
    if min(true_variance, variance) > 1e-7:
        found["correlation"] = covariance / (true_variance * variance) ** 0.5
        found["slope"] = covariance / variance
        found["intercept"] = true_mean - found["slope"] * estimate_mean
    return found


@st.composite
def cases(draw, most_points=5, least_points=1):
    bins, n = draw(st.integers(1, 3)), draw(st.integers(least_points, most_points))
    weights = st.lists(st.sampled_from([0, 1, 2, 5]), min_size=bins, max_size=bins).filter(any)
    return {
        "p": draw(weights),
        "q": draw(weights),
        "c": Fraction(draw(st.sampled_from([5, 3, 8])), 10),
        "n": n,
        "n0": draw(st.none() | st.integers(0, n)),
    }


def spec_of(case, rules, estimators=()):
    sample = {"n": case["n"]}
    if case["n0"] is not None:
        sample |= {"scheme": "stratified", "n0": case["n0"]}
    model = {"kind": "discrete", "p": case["p"], "q": case["q"], "c": float(case["c"])}
    return {"model": model, "sample": sample, "rules": rules, "estimators": list(estimators)}
