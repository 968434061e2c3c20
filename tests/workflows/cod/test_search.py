"""Ranking predictor sets, from Python."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.determination import estimate_cod
from simlab.errors import InputError
from simlab.science.cod import search as searching
from simlab.science.cod.scoring import PackedScorer, Scorer
from simlab.science.cod.sets import complete, count_stems, stems_at
from simlab.workflows.cod.search import plan, run_search
from simlab.workflows.cod.table import read_columns
from tests.workflows.cod import plain

pytestmark = pytest.mark.slow


def noise(rng, n, levels):
    """Columns with these numbers of levels, and a target `y` that has both classes."""
    frame = pd.DataFrame({f"g{i}": rng.integers(each, size=n) for i, each in enumerate(levels)})
    return frame.assign(y=rng.permutation([0, 1, *(rng.random(n - 2) < rng.uniform(0.3, 0.7))]))


def assert_ranking(ranked, expected):
    assert ranked.predictors.tolist() == [row[0] for row in expected]
    np.testing.assert_allclose(ranked[["cod", "imp"]], [row[1:] for row in expected], atol=1e-11)


def test_finds_an_xor_pair_among_1000_noise_columns():
    frame = noise(np.random.default_rng(1), 200, [2] * 1002)
    ranked = simlab.cod(frame.assign(y=frame.g17 ^ frame.g804), "y", permutations=19)
    best, second = ranked.iloc[0], ranked.iloc[1]
    assert (best.predictors, best.cod, best.p_value) == (("g17", "g804"), 1, 1 / 20)
    assert best.imp > 0.85
    assert second.cod < 0.4
    assert second.p_value > 1 / 20
    assert ranked.attrs["searched"] == 1002 * 1001 // 2


@pytest.mark.parametrize("columns", range(1, 8))
def test_stems_list_every_set_once_and_in_order(columns):
    for size in range(1, columns + 1):
        stems = stems_at(columns, size, range(count_stems(columns, size)))
        assert [*map(tuple, complete(stems, columns))] == [*combinations(range(columns), size)]


@pytest.mark.parametrize("estimator", ["resub", "loo"])
@pytest.mark.parametrize("n", [2, 7, 20, 63, 64, 65, 128, 150])
@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_the_kernel_equals_the_general_route_and_a_plain_one(size, n, estimator):
    rng = np.random.default_rng([size, n])
    frame = noise(rng, n, rng.choice([1, 2, 2, 2, 3, 5], (40, 20, 9, 7)[size - 1]))
    top = int(rng.choice([1, 3, 12, 1000]))
    ranked = simlab.cod(frame, "y", size=size, estimator=estimator, top=top, workers=1)
    assert_ranking(ranked, plain.ranking(frame, "y", size, estimator, top))

    fast = plan(read_columns(frame, "y", None), size, estimator, top, permutations=3, seed=0)
    assert type(fast.scorer) is PackedScorer
    general = Scorer(fast.scorer.codes, fast.scorer.levels, fast.scorer.estimator, seed=0)
    ours, theirs = (run_search(each, 1, None) for each in (fast, replace(fast, scorer=general)))
    np.testing.assert_array_equal(ours.rankings[0].sets, theirs.rankings[0].sets)
    np.testing.assert_array_equal(ours.rankings[0].errors, theirs.rankings[0].errors)
    np.testing.assert_array_equal(ours.least_errors, theirs.least_errors)


def test_each_column_is_predicted_from_the_others_and_constant_ones_are_skipped():
    frame = noise(np.random.default_rng(2), 30, [2, 1, 2, 3, 2])
    ranked = simlab.cod(frame, estimator="loo", top=4)
    assert set(ranked.target) == {"g0", "g2", "g4", "y"}
    assert ranked.cod.is_monotonic_decreasing
    for target, rows in ranked.groupby("target"):
        assert_ranking(rows, plain.ranking(frame, target, 2, "loo", 4))
    assert ranked.attrs["searched"] == 4 * 10
    assert "Skipped as targets, constant: 'g1'." in ranked.attrs["notes"]


@pytest.mark.parametrize("estimator", ["resub", "cv"])
def test_the_result_does_not_depend_on_how_the_work_is_split(monkeypatch, estimator):
    frame = noise(np.random.default_rng(3), 16, [2, 3] * 4)
    options = {"size": 3, "top": 15, "permutations": 4, "estimator": estimator}
    whole = simlab.cod(frame, "y", workers=1, **options)
    for limit in ("BLOCK_SETS", "TASK_STEPS"):
        monkeypatch.setattr(searching, limit, 20)
        pd.testing.assert_frame_equal(simlab.cod(frame, "y", workers=2, **options), whole)
    search = plan(read_columns(frame, "y", None), 3, estimator, 15, permutations=4, seed=0)
    assert sum(search.run(task).scored for task in search.tasks()) == 56 * 5


def test_p_values_match_every_arrangement_of_the_target():
    frame = noise(np.random.default_rng(4), 8, [2] * 4)
    frame["y"] = frame.g0 ^ frame.g1
    ranked = simlab.cod(frame, "y", permutations=2000)
    arrangements = (np.isin(range(8), ones) * 1 for ones in combinations(range(8), frame.y.sum()))
    best = [plain.ranking(frame.assign(y=y), "y", 2, "resub", 1)[0][1] for y in arrangements]
    exact = np.array([np.mean(np.array(best) >= cod - 1e-9) for cod in ranked.cod])
    assert 0 < exact[0] < 0.5
    assert (abs(ranked.p_value - exact) <= 4 * np.sqrt(exact * (1 - exact) / 2000) + 1e-3).all()


def test_all_sets_see_the_same_splits():
    frame = noise(np.random.default_rng(5), 40, [4])
    frame = frame.assign(reversed=3 - frame.g0)
    by_seed = [simlab.cod(frame, "y", size=1, estimator="boot0", seed=seed).cod for seed in (0, 1)]
    assert by_seed[0][0] == by_seed[0][1] != by_seed[1][0] == by_seed[1][1]


def test_estimators_of_the_general_route():
    frame = noise(np.random.default_rng(6), 25, [2, 3, 4, 2])
    one_point_a_fold = simlab.cod(frame, "y", estimator={"kind": "cv", "folds": 25})
    assert_ranking(one_point_a_fold, plain.ranking(frame, "y", 2, "loo", 10))

    for row in simlab.cod(frame, "y", estimator="bayes").itertuples():
        x = frame[list(row.predictors)]
        counts = pd.crosstab([x[name] for name in x], frame.y).to_numpy()
        bins, (n0, n1) = x.nunique().prod(), counts.sum(axis=0)
        u, v = np.pad(counts, [(0, bins - len(counts)), (0, 0)]).T
        c = (n0 + 1) / 27
        error = np.where(v > u, c * (u + 1) / (n0 + bins), (1 - c) * (v + 1) / (n1 + bins)).sum()
        assert row.cod == pytest.approx(1 - error * 25 / min(n0, n1))
        assert estimate_cod(x, frame.y, "bayes") == pytest.approx(row.cod)


def test_the_cod_of_one_sample():
    x, y = ["a", "a", "a", "b", "b", "b"], ["off", "off", "on", "on", "on", "on"]
    assert estimate_cod(x, y) == pytest.approx(1 - 1 / 2)
    assert estimate_cod(x, y, "loo") == pytest.approx(1 - 1 / 2)
    assert estimate_cod([1, 2, 3, 4], [0, 1, 1, 1], "loo") == pytest.approx(1 - 3 / 1)
    assert estimate_cod(x, ["on"] * 6) == 1


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([0, 1, 1], [0, 1], "x has 3 samples, but y has 2"),
        ([0, 1, 1], [0, 1, 2], "3 different labels"),
        ([0, np.nan, 1], [0, 1, 1], "x has a missing value, in sample 1"),
        ([], [], "some of each"),
        (np.eye(30), [0, 1] * 15, "more combinations of levels"),
    ],
)
def test_bad_samples(x, y, message):
    with pytest.raises(InputError, match=message):
        estimate_cod(x, y)


def test_continuous_columns_are_split_and_a_continuous_target_is_halved():
    frame = pd.DataFrame(np.random.default_rng(7).normal(size=(30, 4)), columns=[*"abcy"])
    ranks = frame.rank().astype(int) - 1
    expected = plain.ranking((ranks // 10).assign(y=ranks.y // 15), "y", 2, "loo", 3)
    options = {"discretize": 3, "estimator": "loo", "top": 3}
    assert_ranking(simlab.cod(frame, "y", **options), expected)
    assert_ranking(simlab.cod(frame, **options).query("target == 'y'"), expected)


def test_a_cluster_gives_the_local_result(client):
    frame = noise(np.random.default_rng(8), 30, [2] * 6)
    ranked = simlab.cod(frame, permutations=5, client=client)
    pd.testing.assert_frame_equal(ranked, simlab.cod(frame, permutations=5))
