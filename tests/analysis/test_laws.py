"""Joint laws, conditional results, tails and quantiles, exact and from trials."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import simlab

LAW = pd.DataFrame(
    {
        "true_error": [0.2, 0.4, 0.3, 0.2],
        "estimated_error": [0.1, 0.1, 0.1, 0.5],
        "probability": [0.6, 0.02, 0.18, 0.2],
    }
)


def test_a_law_worked_by_hand():
    row, certain = simlab.conditional(LAW).to_dict("records")
    expected = {"estimated_error": 0.1, "probability": 0.8, "true_mean": 0.2275, "bias": -0.1275}
    expected |= {"true_variance": 0.01875 - 0.1275**2, "rms": 0.01875**0.5}
    assert row == pytest.approx(expected | {"upper_bound": 0.3, "low": 0.2, "high": 0.3})
    assert (certain["true_variance"], certain["upper_bound"]) == pytest.approx((0, 0.2))
    assert simlab.conditional(LAW, level=0.98).upper_bound[0] == 0.4
    for side, chance in {"both": 0.22, "optimistic": 0.02, "pessimistic": 0.2}.items():
        assert simlab.tail_probability(LAW, 0.2, side).probability == pytest.approx(chance)


def test_trials_agree_with_the_exact_law(fixed_store, fixed_spec):
    law, keys = simlab.exact_joint(fixed_spec), ["n", "rule", "estimator", "estimated_error"]
    exact, found = (simlab.conditional(each).round({keys[-1]: 6}) for each in (law, fixed_store))
    both = found.query("trials > 200").merge(exact, on=keys, suffixes=("", "_exact"), how="left")
    assert len(both) > 40
    mean_se = (both.true_variance_exact / both.trials) ** 0.5
    assert (abs(both.true_mean - both.true_mean_exact) <= 4 * mean_se + 1e-6).all()
    share_se = (both.probability_exact / 20_000) ** 0.5
    assert (abs(both.probability - both.probability_exact) <= 4 * share_se).all()

    tails = simlab.tail_probability(fixed_store, 0.1)
    gaps = abs(tails.probability - simlab.tail_probability(law, 0.1).probability)
    assert gaps.size == 8
    assert (gaps <= 4 * tails.probability_se).all()


def test_a_stores_law_gives_what_the_store_gives(fixed_store):
    law = simlab.joint_law(fixed_store)
    xr.testing.assert_allclose(
        *(simlab.tail_probability(each, 0.15).probability for each in (law, fixed_store))
    )


def continuous(trials):
    generator = np.random.default_rng(0)
    true = generator.random((2, trials), np.float32)
    true[0, 3] = np.nan
    estimated = (true + generator.random(true.shape, np.float32)) / 2
    variables = {
        "true_error": (("rule", "trial"), true),
        "estimated_error": (("rule", "estimator", "trial"), estimated[:, None]),
        "done": ("trial", np.arange(trials) != 5),
    }
    return xr.Dataset(variables, {"rule": ["a", "b"], "estimator": ["e"]}).chunk(trial=300_000)


@pytest.mark.parametrize(("trials", "tolerance"), [(1001, 1e-7), (700_000, 1e-5)])
def test_quantiles_are_numpys(trials, tolerance):
    result, levels = continuous(trials), [0, 0.05, 0.5, 0.999, 1]
    run = result.isel(trial=result.done.values).load()
    for name, values in (
        ("true_error", run.true_error),
        ("deviation", run.estimated_error - run.true_error),
    ):
        expected = np.nanquantile(values, levels, axis=-1, method="inverted_cdf")
        found = simlab.quantiles(result, levels, name).transpose("quantile", ...)
        assert found.values == pytest.approx(expected, abs=tolerance)


def test_continuous_estimates_are_pooled():
    """The mean of the true error given (true + noise)/2 is that very value."""
    rows = simlab.conditional(continuous(100_000).sel(rule="b")).query("trials > 100")
    assert 30 < len(rows) <= 40
    assert (abs(rows.bias) < 4 * rows.rms / rows.trials**0.5).all()


def test_bad_arguments(fixed_store):
    with pytest.raises(simlab.InputError, match="level must be between"):
        simlab.conditional(LAW, level=95)
    with pytest.raises(simlab.InputError, match="did you mean 'deviation'"):
        simlab.quantiles(fixed_store, of="deviance")
    with pytest.raises(simlab.InputError, match="no `probability`"):
        simlab.conditional(LAW.drop(columns="probability"))


@pytest.mark.parametrize("name", ["x", "y", "missed", "curve"])
def test_an_axis_may_have_any_free_name(fixed_store, name):
    usual = simlab.open_result(fixed_store).isel(trial=slice(300))
    renamed = usual.rename(n=name)
    for function in (simlab.joint_law, simlab.conditional):
        assert function(renamed).values.tolist() == function(usual).values.tolist()
    assert (simlab.quantiles(renamed).values == simlab.quantiles(usual).values).all()
    tails = (simlab.tail_probability(each, 0.1).probability.values for each in (renamed, usual))
    assert np.array_equal(*tails)
    assert simlab.plot(renamed).axes[0].get_xlabel() == name


@pytest.mark.parametrize(
    ("name", "function"), [("quantile", simlab.quantiles), ("low", simlab.conditional)]
)
def test_an_axis_with_the_name_of_a_column_is_named(fixed_store, name, function):
    renamed = simlab.open_result(fixed_store).isel(trial=slice(300)).rename(n=name)
    with pytest.raises(simlab.InputError, match=f"the axis '{name}' clashes"):
        function(renamed)
    assert simlab.plot(renamed).axes[0].get_xlabel() == name


def test_one_variable_is_not_a_result(fixed_store):
    with pytest.raises(simlab.InputError, match="takes a Dataset"):
        simlab.summarize(simlab.open_result(fixed_store).true_error)
