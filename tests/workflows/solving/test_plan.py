import json
import shlex

import numpy as np
import pytest
from scipy.special import expit, logit, ndtri

import simlab
from simlab.errors import InputError
from simlab.workflows.solving.riley import Population, riley_sizes
from tests.helpers import assert_mean, cli

SMALL = ("--predictors", 3, "--prevalence", 0.3, "--auc", 0.8, "--trials", 100)


def test_rileys_criteria_are_those_of_pmsampsize():
    assert [*riley_sizes(24, 0.174, 0.288, 0.9).values()] == [623, 662, 221]


def test_the_r2_of_an_auc_is_that_of_a_large_sample():
    rng, prevalence, gap = np.random.default_rng(0), 0.174, 2**0.5 * ndtri(0.89)
    y = rng.random(400_000) < prevalence
    risks = expit(logit(prevalence) + gap * (rng.normal(size=y.size) + gap * y) - gap**2 / 2)
    gains = np.log(np.where(y, risks / prevalence, (1 - risks) / (1 - prevalence)))
    r2 = Population(prevalence, 0.89).r2
    assert_mean(2 * gains, -np.log(1 - r2))
    assert Population.with_r2(prevalence, r2).auc == pytest.approx(0.89)


@pytest.mark.slow
def test_the_sizes_are_those_of_samplesizedev():
    found = simlab.plan(10, 0.2, 0.85, trials=300, workers=1)
    mean, within, mape, _ = found.table.n[:4]
    # It gives a mean slope of 0.907 at 535, a MAPE of 0.0509 at 309, and 701 for the chance.
    assert (mean, within, mape) == pytest.approx((500, 701, 320), rel=0.12)
    assert found.n == within
    assert f"needs {found.n} patients, about {round(found.n * 0.2)} of them" in found.sentence
    assert found.sentence in " ".join(str(found).split())
    assert found._repr_html_().count("<tr") == 8


@pytest.mark.slow
def test_the_printed_spec_and_command_give_the_same_sizes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = cli("plan", *SMALL, "--spec").out
    (tmp_path / "plan.yaml").write_text(text)
    comment = " ".join(line.strip("#\\") for line in text.splitlines()[1:] if line[0] == "#")
    solved = json.loads(cli(*shlex.split(comment)[1:], "--format", "json").out)
    planned = json.loads(cli("plan", *SMALL, "--format", "json").out)
    assert [row["n"] for row in solved] == [row["n"] for row in planned["table"][:4]]
    assert planned["n"] == max(row["n"] for row in solved)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"auc": None}, "give either `auc` or `r2`"),
        ({"r2": 0.2}, "give either `auc` or `r2`"),
        ({"prevalence": 30}, "prevalence: must be less than"),
        ({"auc": 0.5}, "auc: must be greater than 0.5"),
        ({"auc": None, "r2": 0.95}, "r2: must be between 0 and 0.68"),
        ({"slope": 0.1}, "slope: must be above the Cox-Snell"),
        ({"auc": 0.501}, "can be simulated; Riley's formulas give"),
    ],
)
def test_faulty_figures_are_named(given, message):
    with pytest.raises(InputError, match=message):
        simlab.plan(**{"predictors": 20, "prevalence": 0.3, "auc": 0.8} | given)
