"""The power of a store's tests, as a metric of figures and tables."""

import pytest

import simlab

SPEC = {
    "sweep": {"n": [12, 24]},
    "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.1},
    "sample": {"n": "$n"},
    "rules": ["histogram", "majority"],
    "tests": [
        {"kind": "mcnemar", "against": "majority"},
        {"kind": "corrected_t", "against": "majority"},
    ],
}


@pytest.mark.slow
def test_power_is_a_metric(tmp_path):
    result = simlab.run(SPEC, tmp_path / "tests.zarr", trials=100, workers=1)
    shares = (result.p_value <= 0.05).mean("trial").sel(rule="histogram").transpose("test", "n")
    (panel,) = simlab.plot(result, metric="power").axes
    for line, expected in zip(panel.lines, [*shares.values, [0.05] * 2], strict=True):
        assert line.get_ydata() == pytest.approx(expected)
    table = simlab.tabulate(result, metric="true_difference", at={"rule": "histogram"})
    assert table.count("| -0.") + table.count("| −0.") == 4
