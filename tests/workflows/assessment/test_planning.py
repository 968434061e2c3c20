"""The spec that `assess` writes, and the coverage of its intervals."""

import numpy as np
import pandas as pd
import pytest

import simlab
from benchmarks.assess import reads
from benchmarks.interval_coverage import SELECTED, UNSELECTED, measure
from simlab.science.estimators.trained import Trained
from simlab.spec.study import prepare
from simlab.workflows.assessment.planning import block
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.priors.cases import STRUCTURES, proper_prior
from tests.workflows.assessment.tables import assessed, gaussian, one_sample, posterior_of, saved

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

PRIORS = [None, *(proper_prior(covariance, shared, 3) for covariance, shared in STRUCTURES)]


@pytest.mark.parametrize(
    ("table", "prior"), [(one_sample(), "dirichlet"), *((gaussian(16), prior) for prior in PRIORS)]
)
def test_the_model_is_the_posterior(tmp_path, table, prior):
    """Over the distributions that it draws, the user's classifier has the error that was stated."""
    found, trials = simlab.assess(table, prior=prior), 4000
    found.write_spec(tmp_path / "spec.yaml")
    cell = prepare(tmp_path / "spec.yaml").cells[0]
    assert cell.setting.sampling.n == len(table)
    truth, _ = cell.draw(range(trials))
    own = found._performance.problem.trained
    copies = Trained(own.rule, own.sample[np.zeros(trials, int)], own.setting)
    errors = truth.confusion(copies.classifiers).rate()
    assert_mean(errors, found.estimates["bayes"])
    assert_mean((errors - found.estimates["bayes"]) ** 2, found.conditional_rms**2)
    assert_mean(errors < posterior_of(found).interval(0.95)[1], 0.975)


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--select", 2, "--screen", "--prior", "calibrated", "--rule", "obc"),
        ("--select", 2, "--discretize", 3, "--prior", "dirichlet"),
        ("--features", "g0,g1", "--c", 0.8),
        ("--top-variance", 12, "--discretize", 2),
    ],
)
def test_the_written_spec_runs(tmp_path, options):
    path, spec = saved(gaussian(24, 30, informative=2), tmp_path), tmp_path / "more.yaml"
    assessed(path, "--write-spec", spec, *options)
    sizes = prepare(spec).axes["n"]
    assert (sizes[0], sizes[-1]) == (24, 500)
    assert np.isfinite(simulate_in_memory(spec, 3)["estimated_error"]).all()


def test_a_table_with_subjects_plans_in_subjects(tmp_path):
    rng, subject = np.random.default_rng(0), np.arange(180) // 3
    values = 0.6**0.5 * rng.normal(size=(60, 8))[subject] + 0.4**0.5 * rng.normal(size=(180, 8))
    table = pd.DataFrame(values + subject[:, None] % 2 / 2).assign(
        patient=subject, label=subject % 2
    )
    found = simlab.assess(
        table.add_prefix("x").mask(values[:, :1] * np.eye(10)[0] > 1),
        "xlabel",
        groups="xpatient",
        missing="impute",
    )
    found.write_spec(spec := tmp_path / "more.yaml")
    gaps = found.spec()["model"]
    assert (gaps["kind"], gaps["base"]["kind"], gaps["base"]["size"]) == (
        "incomplete",
        "clustered",
        3,
    )
    assert gaps["base"]["icc"] == pytest.approx(0.6, abs=0.1)
    assert block(prepare(spec).cells[0].rules[0]) == found.rule
    errors = simulate_in_memory(spec, 100, first=1000)["true_error"][0]
    assert_mean(errors, found.estimates["cv"], reference_se=0.003)


@pytest.mark.parametrize("as_files", [True, False])
def test_a_table_of_counts_plans_with_counts(tmp_path, as_files):
    counts, sheet = reads(200, 30)
    if as_files:
        counts.to_csv(counts := tmp_path / "counts.csv")
        sheet.to_csv(sheet := tmp_path / "sheet.csv")
    found = simlab.assess(counts, labels=sheet, select=10)
    found.write_spec(spec := tmp_path / "more.yaml")
    cell = prepare(spec).cells[0]
    assert (cell.model.kind, cell.model.like is not None) == ("counts", as_files)
    assert block(cell.rules[0]) == found.rule
    errors = simulate_in_memory(spec, 100, first=1000)["true_error"][0]
    assert_mean(errors, found.estimates["cv"], reference_se=errors.std() / 200**0.5)


def test_after_logarithms_the_model_is_of_the_logarithms():
    logs = gaussian(16)
    logs.iloc[:, :3] += 5
    raw = logs.copy()
    raw.iloc[:, :3] = 2 ** raw.iloc[:, :3] - 1
    plain, spec = simlab.assess(logs).spec(), simlab.assess(raw, transform="log2").spec()
    assert spec["rules"] == plain["rules"]
    assert spec["model"]["mean1"] == pytest.approx(plain["model"]["mean1"])


def test_a_late_logarithm_is_not_taken_of_the_models_features():
    table = gaussian(16, 2)
    table.iloc[:, :2] = np.exp(table.iloc[:, :2])
    rule = {"kind": "pipeline", "steps": ["oversample", "log2"], "base": "lda"}
    spec = simlab.assess(table, rule=rule).spec()
    assert spec["rules"][0]["steps"] == [{"kind": "oversample"}]
    assert np.isfinite(simulate_in_memory(spec, 3)["estimated_error"]).all()


def shortfall(coverage, trials):
    """In standard errors."""
    return (0.95 - coverage) / np.sqrt(0.95 * 0.05 / trials)


@pytest.mark.parametrize("name", ["Noise, 5 of 2,000", "1 borderline feature, 1 of 500"])
def test_after_selection_only_the_cross_validated_interval_covers(name):
    found = measure(SELECTED[name], 400)
    assert shortfall(found["recommended"], 400) < 3
    assert shortfall(found["credible"], 400) > 4


def test_the_credible_interval_covers_under_its_prior():
    found = measure(UNSELECTED["8 bins, drawn from the prior"], 2000)
    assert abs(shortfall(found["credible"], 2000)) < 4
