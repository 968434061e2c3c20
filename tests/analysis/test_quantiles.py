"""Quantiles as metrics, and their standard errors against their spread over many series."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm

import simlab
from tests.helpers import assert_mean, cli

SLOPES = {
    "trials": 300,
    "sweep": {"n": [40, 80]},
    "model": {"kind": "logistic", "features": 3, "auc": 0.75},
    "sample": {"n": "$n"},
    "rules": ["logistic", "lda"],
    "measures": ["calibration_slope"],
}


def result_of(values, **coordinates):
    """A rule for each row."""
    rules = {"rule": [*map(str, range(len(values)))]}
    return xr.Dataset({"true_error": (("rule", "trial"), values)}, rules | coordinates)


def test_standard_errors_are_those_of_the_formula():
    values = np.random.default_rng(0).normal(size=(100, 4000))
    summary = simlab.summarize(result_of(values), quantiles=["true_median", 0.9])
    for name, level in (("true_median", 0.5), ("true_q90", 0.9)):
        expected = np.quantile(values, level, axis=1, method="inverted_cdf")
        assert summary[name].values == pytest.approx(expected, abs=1e-7)
        se = np.sqrt(level * (1 - level) / 4000) / norm.pdf(norm.ppf(level))
        assert_mean(summary[f"{name}_se"].values, se)


def test_standard_errors_allow_for_shared_distributions():
    rng, numbers = np.random.default_rng(1), np.arange(2000) // 20
    values = rng.normal(size=(300, 100))[:, numbers] + 0.5 * rng.normal(size=(300, 2000))
    found = simlab.quantiles(result_of(values, distribution=("trial", numbers)), [0.5, 0.8])
    spread = found.std("rule").values
    assert found.true_error_se.mean("rule").values == pytest.approx(spread, rel=4 / np.sqrt(600))
    assert (simlab.quantiles(result_of(values), [0.5, 0.8]).true_error_se < spread / 2).all()


def test_merged_values_move_a_median_by_little_beside_its_standard_error():
    values = np.random.default_rng(2).standard_cauchy((2, 600_000)).astype(np.float32)
    found = simlab.summarize(result_of(values).chunk(trial=100_000))
    assert (abs(found.true_median - np.median(values, axis=1)) < found.true_median_se / 20).all()


def test_few_values_and_failed_trials():
    values = np.array([[np.nan] * 4, [0.3, *[np.nan] * 3], [0.2, 0.2, np.inf, 0.2]])
    found = simlab.summarize(result_of(values))
    np.testing.assert_allclose(found.true_median, [np.nan, 0.3, 0.2])
    np.testing.assert_array_equal(found.true_median_se, [np.nan, np.nan, 0])


def test_any_quantile_is_a_metric_of_tables_and_figures(fixed_store):
    result = simlab.open_result(fixed_store).sel(rule=["obc"])
    deviations = (result.estimated_error - result.true_error).sel(estimator="loo", rule="obc")
    expected = np.quantile(deviations.transpose("n", ...), 0.95, axis=1, method="inverted_cdf")
    (panel,) = simlab.plot(result, metric="deviation_q95", at={"estimator": "loo"}).axes
    assert panel.lines[0].get_ydata() == pytest.approx(expected, abs=1e-6)
    assert panel.get_ylabel() == "95% quantile of estimated − true error"
    assert "Median estimated error" in simlab.tabulate(result, metric="estimate_median")
    printed = cli("summary", fixed_store, "--metric", "true_q2.5", "--format", "csv").out
    assert printed.startswith("n,rule,true_q2.5,true_q2.5_se")
    with pytest.raises(simlab.InputError, match="shares from 0 to 1"):
        simlab.summarize(result, quantiles=[95])


@pytest.mark.slow
def test_boxes_show_true_values_where_there_is_no_estimator(tmp_path):
    result = simlab.run(SLOPES, tmp_path / "slopes.zarr", workers=1)
    slopes = result.true_measure.sel(n=40, measure="calibration_slope").values
    (panel,) = simlab.plot(result, "box", measure="calibration_slope", at={"n": 40}).axes
    assert panel.get_ylabel() == "true calibration slope"
    for box, own in zip(panel.patches, slopes, strict=True):
        quartiles = np.quantile(own, [0.25, 0.75], method="inverted_cdf")
        assert np.unique(box.get_path().vertices[:, 1]) == pytest.approx(quartiles, abs=1e-6)
    table = simlab.tabulate(simlab.quantiles(result, measure="calibration_slope"))
    assert table.count("±") == 2 * 2 * 3


@pytest.mark.parametrize("kind", ["box", "violin"])
def test_a_wild_value_does_not_squash_the_shapes(kind):
    values = np.random.default_rng(3).normal(size=(2, 500))
    values[0, 0] = 1e5
    assert simlab.plot(result_of(values), kind, of="true").axes[0].get_ylim()[1] < 6


def test_a_measure_without_estimates_has_boxes_of_its_true_value(tmp_path):
    spec = SLOPES | {"trials": 10, "measures": ["mape"], "estimators": ["resub"]}
    with pytest.warns(UserWarning, match="no meaning"):
        result = simlab.run(spec, tmp_path / "s.zarr", workers=1)
    assert simlab.plot(result, "box", measure="mape").axes[0].get_ylabel().startswith("true")
    assert simlab.plot(result, "box").axes[0].get_ylabel() == "estimated − true error"


@pytest.mark.slow
def test_a_run_stops_at_the_precision_of_a_median(tmp_path):
    precision = {"metric": "true_median", "se": 0.02, "measure": "calibration_slope"}
    spec = SLOPES | {"trials": 10_000, "precision": precision, "rules": ["lda"]}
    found = simlab.summarize(simlab.run(spec, tmp_path / "s.zarr", workers=1), "calibration_slope")
    assert (found.true_median_se <= 0.02).all()
    assert (found.trials < 10_000).all()
