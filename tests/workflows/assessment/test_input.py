"""Files as people save them, and mistakes as people make them."""

import numpy as np
import pandas as pd
import pytest

import simlab
from tests.helpers import cli
from tests.workflows.assessment.tables import assessed, gaussian, one_sample, saved

RESAVED = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16 tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "title": lambda text: f"Study 7\n\n{text}\n\n".encode(),
    "spaces": lambda text: text.replace(",", " , ").encode(),
}


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.parametrize("table", [gaussian, one_sample])
def test_a_resaved_table_gives_the_same_result(tmp_path, table, form):
    path = saved(table(), tmp_path)
    clean = assessed(path)
    path.write_bytes(RESAVED[form](path.read_text()))
    assert assessed(path) | {"notes": []} == clean | {"notes": []}


def test_a_category_is_its_indicators():
    table = gaussian().assign(site=["north", "south", "east", "west", "east"] * 8)
    spelt_out = pd.get_dummies(table, columns=["site"], dtype=int)
    found = simlab.assess(table)
    assert found.measures == pytest.approx(simlab.assess(spelt_out).measures)
    assert found.features == ("g0", "g1", "g2", "site")
    assert simlab.assess(table, prior="normal_wishart").features == ("g0", "g1", "g2")


def test_a_few_counts_are_not_taken_for_categories(tmp_path):
    table = gaussian(8, 1).assign(g0=[3, 14, 9, 27, 40, 31, 58, 22])
    assert assessed(saved(table, tmp_path), "--rule", "obc")["bins"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--label", "lable"), "--label: "),
        (("--features", "g0,g9"), "--features: "),
        (("--rule", "ldaa"), "--rule: unknown rule 'ldaa'; did you mean 'lda'?"),
        (("--rule", "{kind: lda, priors: 2}"), "--rule.priors: must be `equal`"),
        (("--rule", "histogram"), "'g0' is continuous, but the rule or the prior is one for"),
        (("--rule", "lda", "--discretize", 2), "--rule: `lda` needs continuous features"),
        (("--transform", "log"), "--transform: unknown choice 'log'"),
        (("--transform", "log2"), "is negative, which no count or intensity is"),
        (("--discretize", 5), "--discretize: must be 2, 3 or `distinct`, not 5"),
        (("--discretize", 2, "--screen"), "--screen: needs continuous features"),
        (("--select", 8), "--select: must be from 1 to the table's 7 features, not 8"),
        (("--level", 95), "--level: must be strictly between 0 and 1"),
        (("--c", 1), "--c: must be strictly between 0 and 1"),
        (("--class0", "sick"), "--class0: unknown label 'sick'"),
        (("--prior", "calibrated"), "--prior: `calibrated` needs 20 features or more"),
        (("--prior", "absent.yaml"), "absent.yaml: No such file"),
        (("--write-spec", "table.csv"), "table.csv is an input"),
        (("--write-spec", "absent/spec.yaml"), "must name a file in a folder that exists"),
    ],
)
def test_bad_options(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    outcome = cli(
        "assess",
        saved(gaussian().assign(site=["north", "south", "east", "west"] * 10), tmp_path),
        *options,
    )
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "prior.yaml: needs a `kind`"),
        ("prior:\n  kind: dirichlet\n", "without the key `prior`"),
        ("kind: normal_wishart\nmu: 1\n", "prior.yaml, line 2: mu: unknown key 'mu'"),
        ("kind: normal_wishart\nmean: [0, 1]\n", "line 2: mean: has 2 values for 3 features"),
        ("kind: normal_wishart\nc: 0.3\n", "line 2: c: differs from"),
    ],
)
def test_bad_priors(tmp_path, text, message):
    (tmp_path / "prior.yaml").write_text(text)
    path = saved(gaussian(), tmp_path)
    outcome = cli("assess", path, "--prior", tmp_path / "prior.yaml", "--c", 0.5)
    assert outcome.status == 2
    assert message in outcome.err


def test_a_rule_that_cannot_train_on_a_part_says_so(tmp_path):
    rule = "{kind: sklearn, estimator: sklearn.neighbors.KNeighborsClassifier}"
    outcome = cli("assess", saved(gaussian(4), tmp_path), "--rule", rule)
    assert outcome.status == 1
    assert "`sklearn` failed on the table or a part of it: Expected n_neighbors" in outcome.err


def test_bad_values_name_their_column():
    table = gaussian()
    with pytest.raises(simlab.InputError, match="categories have no order"):
        simlab.assess(table.assign(blood=["A", "B", "O", "AB"] * 10), discretize=2, select=1)
    table.loc[4, "g1"] = np.nan
    with pytest.raises(simlab.InputError, match=r"g1.*missing"):
        simlab.assess(table)
