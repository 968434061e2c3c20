"""Paired differences, worst cases, conditional RMS and internal variance."""

import numpy as np
import pytest
import xarray as xr

import simlab
from tests.helpers import assert_mean

pytestmark = pytest.mark.slow

PRIOR_STUDY = {
    "model": {"kind": "dirichlet", "bins": 4, "c": {"beta": [1, 1]}},
    "sample": {"n": 10},
    "rules": ["histogram", "obc"],
    "estimators": ["loo", "bayes"],
    "record": ["conditional_rms"],
}


@pytest.mark.parametrize("baseline", [{"rule": "obc"}, {"estimator": "loo"}, {"n": 12}])
def test_differences_cover_the_exact_ones(fixed_store, fixed_spec, baseline):
    exact, found = simlab.exact(fixed_spec), simlab.difference(fixed_store, **baseline)
    for name in ("estimate_mean", "estimate_variance", "bias", "deviation_variance", "rms"):
        expected = exact[name].drop_sel(baseline) - exact[name].sel(baseline, drop=True)
        assert found[name].shape == expected.shape
        assert (abs(found[name] - expected) <= 4 * found[f"{name}_se"] + 1e-9).all(), name


def test_the_standard_error_is_that_of_the_paired_trials(fixed_store):
    result = xr.open_zarr(fixed_store).sel(n=8)
    gaps = np.subtract(*result.true_error.values.astype(float))
    found = result.simlab.difference(rule="obc")
    assert found.true_mean.item() == pytest.approx(gaps.mean())
    assert found.true_mean_se.item() == pytest.approx(gaps.std(ddof=1) / len(gaps) ** 0.5)


def test_differences_allow_for_shared_distributions(tmp_path):
    result = simlab.run(PRIOR_STUDY | {"samples_per_distribution": 50}, tmp_path / "s", trials=5000)
    means = np.subtract(*result.true_error.values.astype(float)).reshape(-1, 50).mean(axis=1)
    found = simlab.difference(result, rule="obc").true_mean_se.item()
    assert found == pytest.approx(means.std(ddof=1) / 10)


def test_a_baseline_must_be_named(fixed_store):
    with pytest.raises(simlab.InputError, match="name one baseline"):
        simlab.difference(fixed_store)
    with pytest.raises(simlab.InputError, match="rule has no value lda"):
        simlab.difference(fixed_store, rule="lda")


def test_the_worst_case_and_where_it_lies(fixed_store, fixed_spec):
    for source in (fixed_store, simlab.exact(fixed_spec)):
        worst = simlab.worst_case(source, "n")
        assert (worst.n == 8).all()
    assert (worst.rms == source.rms.max("n")).all()
    with pytest.raises(simlab.InputError, match="unknown axis 'bins'"):
        simlab.worst_case(source, "bins")


def test_the_conditional_mse_of_any_estimate_averages_to_its_mse(tmp_path):
    result = simlab.run(PRIOR_STUDY, tmp_path / "s.zarr", trials=40_000)
    squares, exact = simlab.estimator_rms(result) ** 2, simlab.exact(PRIOR_STUDY)
    for index in np.ndindex(2, 2):
        assert_mean(squares.values[index], exact.rms.values[index] ** 2)
    with pytest.raises(simlab.InputError, match="needs the estimator `bayes`"):
        simlab.estimator_rms(result.sel(estimator="loo"))


def test_conditional_rms_says_what_to_record(fixed_store):
    with pytest.raises(simlab.InputError, match=r"record: \[conditional_rms\]"):
        simlab.estimator_rms(fixed_store)


def test_internal_variance_is_what_all_folds_remove(tmp_path, fixed_spec):
    cv, ideal = {"kind": "cv", "folds": 4}, {"kind": "cv", "folds": 4, "repeats": "all"}
    estimators = [cv, cv | {"repeats": 5, "name": "cv5"}, ideal | {"name": "ideal"}, "loo"]
    spec = fixed_spec | {"rules": ["histogram"], "estimators": estimators}
    result = simlab.run(spec, tmp_path / "s.zarr").sel(n=12, rule="histogram")
    found = result.simlab.internal_variance(trials=20_000)
    estimates = result.estimated_error.astype(float)
    for name in ("cv", "cv5"):
        noise = (estimates.sel(estimator=name) - estimates.sel(estimator="ideal")).values
        mine = found.sel(estimator=name)
        assert_mean(noise, 0)
        assert_mean(noise**2, mine.internal_variance.item(), mine.internal_variance_se.item())
    assert not found.internal_variance.sel(estimator=["ideal", "loo"]).any()


def test_labels_work_with_idxmin(fixed_store):
    best = simlab.summarize(xr.open_zarr(fixed_store)).bias.idxmin("estimator")
    assert (best == "resub").all()


def test_the_bayesian_estimate_may_come_through_an_axis(tmp_path):
    spec = PRIOR_STUDY | {"sweep": {"e": {"b": "bayes"}}, "estimators": ["loo", "$e"]}
    result = simlab.run(spec, tmp_path / "s.zarr", trials=10)
    assert (simlab.estimator_rms(result).sel(estimator="bayes") == result.conditional_rms).all()
