"""Studies whose results are known from independent implementations."""

import numpy as np
import pytest

from tests.helpers import assert_mean, shared_data, simulate_in_memory
from tests.science.plain import spec

LOO_RMS = {
    20: [0.0599, 0.0830, 0.1133, 0.1327, 0.1429],
    40: [0.0383, 0.0529, 0.0722, 0.0869, 0.0991],
    60: [0.0301, 0.0415, 0.0566, 0.0682, 0.0788],
}
SELECT = {"kind": "ttest", "features": 10}


def on_table(name, rules, estimators, n, **fields):
    model = {"kind": "dataset", "path": str(shared_data(name)), "label": "label", **fields}
    return spec(rules, estimators, n=n, scheme="full") | {"model": model}


@pytest.mark.parametrize("n", LOO_RMS)
def test_figure_2(n):
    for bayes_error, rms in zip([0.05, 0.1, 0.2, 0.3, 0.4], LOO_RMS[n], strict=True):
        study = spec(["nearest_mean"], ["loo"], n=n, features=10, bayes_error=bayes_error)
        results = simulate_in_memory(study, 10_000)
        deviations = results["estimated_error"][0, 0] - results["true_error"][0]
        assert_mean(deviations**2, rms**2, reference_se=2 * rms * 0.0002)


def test_lda_with_the_bootstrap():
    results = simulate_in_memory(
        spec(["lda"], ["resub", "loo", "boot632"], 40, features=10), 10_000
    )
    columns = [results["true_error"][0], *results["estimated_error"][0]]
    for values, expected in zip(columns, [0.2649, 0.1304, 0.2679, 0.2445], strict=True):
        assert_mean(values, expected, reference_se=0.0005)


def test_figure_1():
    rules, fields = [{"kind": "lda", "select": SELECT}], {"exclude": ["sample_id"]}
    study = on_table("nki295.csv.gz", rules, ["resub", "loo"], 50, top_variance=2000, **fields)
    results = simulate_in_memory(study, 1000)
    assert_mean(results["true_error"][0], 0.2115, reference_se=0.0003)
    assert_mean(results["estimated_error"][0, 0], 0.0676, reference_se=0.0003)
    assert_mean(results["estimated_error"][0, 1], 0.2121, reference_se=0.0008)


def test_duplicate_columns_fail_no_trial():
    rules = [{"kind": kind, "select": SELECT} for kind in ("lda", "qda")]
    estimators = ["loo", {"kind": "boot632", "resamples": 10}, "plug_in", "bolstered"]
    for values in simulate_in_memory(on_table("alon.csv.gz", rules, estimators, 30), 100).values():
        assert np.isfinite(values).all()
        assert values.mean() < 0.4
