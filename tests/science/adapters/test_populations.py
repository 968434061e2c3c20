"""Users' models that draw a population for each trial, and users' code on subjects."""

import numpy as np
import pytest

import simlab
from simlab.errors import InputError
from simlab.extending import JointModel, SimpleEstimator, SimpleInterval, SimpleModel, check_model
from simlab.science.adapters.drift import changing_population
from simlab.science.batch import Batch
from simlab.science.models.base import Model
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory


class RandomEffects(SimpleModel):
    test_points: int = 200

    def population(self, rng):
        return rng.normal(size=8)

    def points(self, label, count, rng, effects):
        return label * effects + rng.normal(size=(count, 8))

    def subject_points(self, label, size, icc, rng, effects):
        shared, own = rng.normal(size=8), rng.normal(size=(size, 8))
        return label * effects + icc**0.5 * shared + (1 - icc) ** 0.5 * own


class RandomPlane(JointModel):
    test_points: int = 200

    def population(self, rng):
        return rng.normal(size=3)

    def labelled_points(self, count, rng, population):
        X = rng.normal(size=(count, 3))
        return X, X @ population > 0


def study(model, n=40, **more):
    return {"model": model, "sample": {"n": n}, "rules": ["nearest_mean"]} | more


@pytest.mark.parametrize(
    "model",
    [
        RandomEffects(),
        RandomEffects(classes=3),
        RandomPlane(),
        {"kind": "shifted", "train": RandomEffects(), "test": RandomEffects(test_points=100)},
        {"kind": "clustered", "base": RandomEffects(), "size": 2, "icc": 0.5},
    ],
)
def test_the_sample_and_the_test_points_share_a_population(model):
    found = simulate_in_memory(study(model, estimators=["loo"]), 100)
    assert found["true_error"].mean() < 0.3
    assert_mean(found["estimated_error"][0, 0] - found["true_error"][0], 0, 0.003)  # at n − 1
    check_model(model)


def test_trials_that_share_a_distribution_share_a_population():
    cell = prepare(study(RandomEffects(), samples_per_distribution=2)).cells[0]
    drawn = [Batch(cell, range(t, t + 1)).truth.describe()["population"][0] for t in range(3)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_a_field_or_a_helper_called_population_is_left_alone():
    class WithField(SimpleModel):
        population: int = 2

        def points(self, label, count, rng):
            return rng.normal(size=(count, self.population))

    class WithHelper(SimpleModel):
        def population(self):
            return 2

        def points(self, label, count, rng):
            return rng.normal(size=(count, self.population()))

    for model in (WithField(test_points=10), WithHelper(test_points=10)):
        check_model(model)


def drawing(function):
    class Drawing(SimpleModel):
        def points(self, label, count, rng):
            return function(label, count, rng)

    return Drawing(test_points=20)


def sorted_mixture(label, count, rng):
    first = rng.binomial(count, 0.5)
    return rng.normal(size=(count, 2)) + 9 * (np.arange(count) < first)[:, None]


HONEST = {
    "cauchy": lambda y, n, rng: y + rng.standard_cauchy((n, 3)),
    "lognormal": lambda y, n, rng: rng.lognormal(y, 5, (n, 300)),
    "rare outliers": lambda y, n, rng: rng.normal(size=(n, 1)) + 1e9 * (rng.random((n, 1)) < 0.01),
    "sorted mixture": sorted_mixture,
    "binary and constant": lambda y, n, rng: rng.random((n, 3)) < [0, 0.02, 0.5],
    "adjacent twins": lambda y, n, rng: rng.normal(size=(n, 4))[np.arange(n) // 5],
}
CHANGING = {
    "effects": lambda y, n, rng: y * rng.normal(size=20) + rng.normal(size=(n, 20)),
    "small effects": lambda y, n, rng: y * rng.normal(0, 0.2, 20) + rng.normal(size=(n, 20)),
    "one feature": lambda y, n, rng: rng.uniform(0, 2) * y + rng.normal(size=(n, 1)),
    "which features": lambda y, n, rng: y * (rng.permutation(300) < 3) + rng.normal(size=(n, 300)),
    "spread": lambda y, n, rng: rng.normal(size=(n, 5)) * rng.uniform(0.5, 2, 5),
    "heavy tails": lambda y, n, rng: y * rng.normal(size=5) + rng.standard_cauchy((n, 5)),
    "rotation": lambda y, n, rng: rng.normal(size=(n, 1)) * rng.choice([-1, 1], 6),
}


@pytest.mark.parametrize("name", [*HONEST, *CHANGING])
def test_only_a_changing_population_is_reported(name):
    assert bool(changing_population(drawing((HONEST | CHANGING)[name]))) == (name in CHANGING)


def test_labels_that_follow_a_changing_plane_are_reported_inside_a_wrapper():
    class Turning(JointModel):
        def labelled_points(self, count, rng):
            X = rng.normal(size=(count, 4))
            return X, X @ rng.normal(size=4) > 0

    assert changing_population(Model.parse({"kind": "incomplete", "base": Turning(), "share": 0.1}))


@pytest.mark.slow
def test_a_run_stops_before_it_makes_a_store(tmp_path):
    with pytest.raises(InputError, match=r"model: `drawing` .* `population\(self, rng\)`"):
        simlab.run(study(drawing(CHANGING["effects"])), tmp_path / "s", trials=5, workers=1)
    assert not (tmp_path / "s").exists()


class OneFold(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng, groups):
        out = groups % 2 == 0
        return np.mean(refit(X[~out], y[~out], groups[~out])(X[out]) != y[out])


class Blind(SimpleInterval):
    def bounds_one(self, X, y, predict, refit, rng):
        return 0, 1


NOISE = {"kind": "gaussian", "features": 10, "mean1": 0}
NOISE = {"kind": "clustered", "base": NOISE, "size": 4, "icc": 0.9}


def test_a_users_estimator_gets_the_subjects():
    estimators = [OneFold(), OneFold(name="by_row", ignore_groups=True)]
    kept, parted = simulate_in_memory(study(NOISE, estimators=estimators), 200)["estimated_error"][
        0
    ]
    assert_mean(kept, 0.5)
    assert parted.mean() < 0.25


def test_code_that_cannot_know_the_subjects_is_refused():
    with pytest.raises(InputError, match="`bounds_one` has no parameter `groups`"):
        prepare(study(NOISE, intervals=[Blind()]))
    prepare(study(NOISE, intervals=[Blind(ignore_groups=True)]))
