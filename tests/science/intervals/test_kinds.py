"""Each interval against a loop that refits scikit-learn on the same splits."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from simlab.errors import InputError
from simlab.extending import SimpleInterval
from simlab.science.batch import Batch
from simlab.science.core.splits import Folds, RandomSplits
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory

N, Z = 24, stats.norm.ppf(0.975)
SPEC = {
    "model": {"kind": "gaussian", "features": 2, "mean1": 0.8, "test_points": 10},
    "sample": {"n": N, "scheme": "stratified"},
    "rules": [GaussianNB()],
}
SAMPLE = Batch(prepare(SPEC).cells[0], range(1)).sample
X, Y = SAMPLE.features[0], SAMPLE.labels[0]


def ends(interval, trials=1, first=0, **changes):
    found = simulate_in_memory(SPEC | {"intervals": [interval]} | changes, trials, first)
    return np.squeeze([found["interval_low"], found["interval_high"]])


def held_out(splits):
    """Which points each split tests."""
    return splits.weights(SAMPLE, range(splits.count(N)))[0].T == 0


def probabilities(test, also_out=False):
    train = ~(test | also_out)
    return GaussianNB().fit(X[train], Y[train]).predict_proba(X[test])[:, 1]


def misses(test, also_out=False):
    return (probabilities(test, also_out) > 0.5) != Y[test]


def around(centre, half_width):
    return pytest.approx(np.clip([centre - half_width, centre + half_width], 0, 1))


def test_holdout():
    (test,) = held_out(RandomSplits(0.3, False))
    wilson = stats.binomtest(misses(test).sum(), 7).proportion_ci(0.9, "wilson")
    assert ends({"kind": "holdout", "level": 0.9}) == pytest.approx(tuple(wilson))


def test_wald_of_the_error_of_a_class_and_of_a_loss():
    folds = held_out(Folds(10, 1, False))
    y, p = np.hstack([(Y[test], probabilities(test)) for test in folds])
    by_measure = {"error": (p > 0.5) != y, "sensitivity": p[y == 1] > 0.5, "brier": (p - y) ** 2}
    for measure, terms in by_measure.items():
        expected = around(terms.mean(), Z * terms.std() / len(terms) ** 0.5)
        assert ends({"kind": "wald", "measure": measure}) == expected


def test_corrected_t_of_the_auc():
    tests = held_out(RandomSplits(0.25, True, 8))
    aucs = [roc_auc_score(Y[test], probabilities(test)) for test in tests]
    half_width = stats.t.ppf(0.75, 7) * np.std(aucs, ddof=1) * (1 / 8 + 6 / 18) ** 0.5
    block = {"repeats": 8, "test_fraction": 0.25, "stratify": True, "level": 0.5, "measure": "auc"}
    assert ends({"kind": "corrected_t", **block}) == around(np.mean(aucs), half_width)


def test_nested_cv():
    outer, inner = [], []
    for folds in held_out(Folds(4, 3, False)).reshape(3, 4, N):
        for k, test in enumerate(folds):
            outer.append(misses(test))
            inner.append(np.hstack([misses(other, test) for other in np.delete(folds, k, 0)]))
    outer, inner = np.array(outer), np.array(inner)
    squares = (inner.mean(axis=1) - outer.mean(axis=1)) ** 2 - outer.var(axis=1, ddof=1) / 6
    naive = inner.std(ddof=1) / N**0.5
    spread = np.clip(max(0, 3 / 4 * squares.mean()) ** 0.5, naive, 2 * naive)
    centre = inner.mean() - 1.5 * (inner.mean() - outer.mean())
    assert ends({"kind": "nested_cv", "folds": 4, "repeats": 3}) == around(centre, Z * spread)


class Watched(GaussianNB):
    """It notes which points train and test each fit, and its error there."""

    fits = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen_ = {*X[:, 0]}
        return super().fit(X, y)

    def predict(self, points):
        given, label = super().predict(points), dict(zip(X[:, 0], Y, strict=True))
        new = {x: g != label[x] for x, g in zip(points[:, 0], given, strict=True) if x in label}
        new = {x: miss for x, miss in new.items() if x not in self.seen_}
        self.fits.append((frozenset(self.seen_ | {*new}), len(new), sum(new.values())))
        return given


def test_conservative_z_tests_as_many_points_in_each_half_as_in_the_whole():
    block = {"repeats": 4, "halvings": 3, "stratify": True, "test_fraction": 0.17}
    found = ends({"kind": "conservative_z", **block}, rules=[Watched()])

    def error_within(members):
        own = [fit[1:] for fit in Watched.fits if fit[0] == {*X[members, 0]} and fit[1]]
        assert [tests for tests, _ in own] == [4] * 4
        return sum(missed for _, missed in own) / 16

    a, b = np.reshape([*map(error_within, held_out(Folds(2, 3, True)))], (3, 2)).T
    assert found == around(error_within(slice(None)), Z * (np.mean((a - b) ** 2) / 2) ** 0.5)


def test_recommended_follows_the_manuals_formula():
    def by_partition(folds):
        table = np.empty((10, N))
        for row, tests in zip(
            table, held_out(Folds(folds, 10, False)).reshape(10, -1, N), strict=True
        ):
            for test in tests:
                row[test] = misses(test)
        return table

    def wilson(share, m):
        return np.sort(np.roots([m + Z**2, -2 * m * share - Z**2, m * share**2]))

    ten, three = by_partition(10), by_partition(3)
    e, v, rise = ten.mean(), ten.var(axis=0).mean(), three.mean() - ten.mean()
    assert v > 0
    assert rise > 0
    low, high = wilson(e - 40 * v / N, N / 1.6)[0], wilson(e + 0.75 * rise, N / 1.15)[1]
    assert ends("recommended") == pytest.approx([low, min(high, 0.5 + Z / 2 / N**0.5)])


def test_a_trial_does_not_depend_on_its_batch():
    kinds = [
        "holdout",
        "wald",
        "corrected_t",
        "conservative_z",
        "nested_cv",
        "recommended",
        "bayes",
    ]
    model = {"kind": "dirichlet", "bins": 4}
    spec = {"model": model, "sample": {"n": 21}, "rules": ["histogram"], "intervals": kinds}
    together, alone = simulate_in_memory(spec, 5), simulate_in_memory(spec, 1, first=3)
    for end in ("interval_low", "interval_high"):
        assert together[end][..., 3] == pytest.approx(alone[end][..., 0])
    assert (together["interval_low"] >= 0).all()
    assert (together["interval_high"] <= 1).all()


def test_a_users_interval_refits_and_is_clipped():
    class Refitted(SimpleInterval):
        def bounds_one(self, X, y, predict, refit, rng):
            return -1, np.mean(refit(X, 1 - y)(X) != y)

    resub = np.mean(GaussianNB().fit(X, Y).predict(X) != Y)
    assert ends(Refitted()) == pytest.approx([0, 1 - resub])


@pytest.mark.parametrize(
    ("interval", "message"),
    [
        ({"kind": "wald", "measure": "auc"}, "needs a mean over points"),
        ({"kind": "recommended", "measure": "brier"}, "needs a share of points"),
        ({"kind": "bayes", "measure": "brier"}, "needs a measure of labels"),
        ({"kind": "wald", "level": 95}, "level"),
        ({"kind": "wald", "measure": "acu"}, "auc"),
        ({"kind": "nested_cv", "folds": 13}, "13 folds need two points each"),
        ({"kind": "conservative_z", "test_fraction": 0.5}, "leaves none"),
        ("nested", "nested_cv"),
    ],
)
def test_a_faulty_interval_is_refused_with_its_place(interval, message):
    with pytest.raises(InputError, match=message) as refusal:
        prepare(SPEC | {"intervals": ["holdout", interval]})
    assert "intervals[1]" in str(refusal.value)
