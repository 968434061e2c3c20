"""CoDs from a stored result."""

from itertools import product

import numpy as np
import pytest

import simlab
from simlab.determination import cod_trials, summarize_cod
from simlab.errors import InputError
from simlab.spec.study import prepare
from tests.workflows.cod import plain

SPEC = {
    "trials": 4000,
    "sweep": {"n": [3, 4], "power": {"weak": 0.7, "strong": 0.9}},
    "model": {"kind": "logic", "truth_table": [0, 1], "predictive_power": "$power", "bias": 0.6},
    "sample": {"n": "$n"},
    "rules": ["histogram"],
    "estimators": ["resub", "loo"],
    "record": ["drawn_n0"],
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("cod") / "study.zarr"
    simlab.run(SPEC, path, workers=1)
    return path


@pytest.fixture(scope="module")
def result(store):
    return simlab.open_result(store).load()


def every_sample(n, power, estimator):
    """The probability of each sample, and its true, designed and estimated CoD."""
    mass = {
        (x, y): (0.4, 0.6)[x] * (power if x == y else 1 - power) for x in (0, 1) for y in (0, 1)
    }
    baseline = mass[0, 0] + mass[1, 0]
    for points in product(mass, repeat=n):
        rows, labels = zip(*points, strict=True)
        guesses = [points.count((x, 1)) > points.count((x, 0)) for x in (0, 1)]
        error = sum(each for (x, y), each in mass.items() if guesses[x] != y)
        fewer = min(labels.count(0), labels.count(1))
        estimate = 1 - plain.mistakes(rows, labels, estimator) / fewer if fewer else 1
        chance = np.prod([mass[point] for point in points])
        yield chance, 1 - (1 - power) / baseline, 1 - error / baseline, estimate


@pytest.mark.parametrize("against", ["true", "designed"])
def test_bias_and_rms_match_an_enumeration_of_all_samples(store, against):
    summary = summarize_cod(store, against).squeeze("rule")
    powers = SPEC["sweep"]["power"]
    for n, power, estimator in product((3, 4), powers, SPEC["estimators"]):
        chance, true, designed, estimate = np.transpose(
            [*every_sample(n, powers[power], estimator)]
        )
        deviation = estimate - (true if against == "true" else designed)
        bias, rms = chance @ deviation, np.sqrt(chance @ deviation**2)
        cell = summary.sel(n=n, power=power, estimator=estimator)
        assert cell.bias_se == pytest.approx(np.sqrt((rms**2 - bias**2) / 4000), rel=0.1)
        assert abs(cell.bias - bias) < 4 * cell.bias_se
        assert abs(cell.rms - rms) < 4 * cell.rms_se


def test_a_selection_gives_its_part_of_the_whole(result):
    at = {"n": 4, "power": ["strong", "weak"], "estimator": "loo"}
    part, whole = summarize_cod(result.sel(at)), summarize_cod(result).sel(at)
    np.testing.assert_allclose(part.rms, whole.rms)


def test_a_store_is_converted_lazily(store):
    assert all(each.chunks for each in cod_trials(store).values())


def test_a_random_c_is_taken_from_each_trial(tmp_path):
    model = {"kind": "dirichlet", "bins": 2, "c": {"beta": [1, 1]}}
    spec = {**SPEC, "sweep": {}, "model": model, "sample": {"n": 5}, "samples_per_distribution": 4}
    result = simlab.run({**spec, "record": ["drawn_n0", "drawn_c"]}, tmp_path / "c", trials=40)
    c, cods = result.drawn_c.values, cod_trials(result)
    expected = 1 - result.optimal_error.values / np.minimum(c, 1 - c)
    np.testing.assert_allclose(cods.true_cod, expected, atol=1e-5)
    np.testing.assert_array_equal(cods.distribution, np.arange(40) // 4)
    with pytest.raises(InputError, match="add `drawn_c` to `record`"):
        cod_trials(result.drop_vars("drawn_c"))


@pytest.mark.parametrize(
    ("dropped", "message"),
    [
        ("drawn_n0", "add `drawn_n0` to `record`"),
        ("optimal_error", "no `optimal_error`"),
        ("true_error", "not a simlab result"),
        ("n", "dropped the coordinate 'n'"),
    ],
)
def test_what_a_result_lacks_is_named(result, dropped, message):
    with pytest.raises(InputError, match=message):
        summarize_cod(result.drop_vars(dropped))


def test_the_bundled_study_records_what_a_cod_needs():
    assert {"optimal_error", "drawn_n0"} <= set(prepare("cod_estimators").variables)
