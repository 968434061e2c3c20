"""`simlab cod`."""

import csv
import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.helpers import cli


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    """In genes.csv the state is the XOR of `=a` and `b, long`, and `c` is balanced noise."""
    monkeypatch.chdir(tmp_path)
    rows = [*product((0, 1), ("low", "high"), (0, 1))] * 3
    frame = pd.DataFrame(rows, columns=["=a", "b, long", "c"])
    frame["state"] = np.where(frame["=a"] == (frame["b, long"] == "low"), "ill", "well")
    frame.to_csv("genes.csv", index=False)
    frame.T.to_csv("turned.csv", index_label="gene")
    frame.assign(dose=np.linspace(0, 1, 24), flat=1, grade=[0, 1, 2] * 8).to_csv("mixed.csv")


def test_json():
    status, out, err = cli("cod", "genes.csv", "--target", "state", "--top", 2, "--format", "json")
    assert (status, json.loads(out)) == (
        0,
        [
            {"target": "state", "predictors": ["=a", "b, long"], "cod": 1, "imp": 1},
            {"target": "state", "predictors": ["=a", "c"], "cod": 0, "imp": 0},
        ],
    )
    assert "Searched 3 sets of 2, by `resub` on 24 samples." in err
    assert "Class 0 of state is ill" in err


def test_names_stay_text_in_csv_and_in_the_edge_list():
    options = ["--format", "csv", "--edges", "edges.csv", "--permutations", 9, "--top", 1]
    out = cli("cod", "genes.csv", "--target", "state", *options).out
    assert list(csv.reader(io.StringIO(out))) == [
        ["target", "predictor1", "predictor2", "cod", "imp", "p_value"],
        ["state", "'=a", "b, long", "1.0", "1.0", "0.1"],
    ]
    assert pd.read_csv("edges.csv").to_dict("list") == {
        "source": ["'=a", "b, long"],
        "target": ["state"] * 2,
        "set": [1, 1],
        "cod": [1, 1],
        "imp": [1, 1],
        "p_value": [0.1, 0.1],
    }


def test_edges_that_add_nothing_are_left_out():
    err = cli("cod", "genes.csv", "--target", "state", "--edges", "edges.csv").err
    assert "2 of the sets have no edges" in err
    assert pd.read_csv("edges.csv").source.tolist() == ["'=a", "b, long"]


def test_other_ways_to_give_the_same_table():
    expected = cli("cod", "genes.csv", "--estimator", "loo")
    assert "Searched 12 sets of 2 for 4 targets" in expected.err
    assert len(expected.out.splitlines()) == 1 + 4
    for arguments in (
        ["turned.csv", "--genes-in-rows"],
        ["mixed.csv", "--exclude", "dose, flat,grade"],
        ["mixed.csv", "--features", '=a,"b, long",c,state'],
    ):
        assert cli("cod", *arguments, "--estimator", "{kind: cv, folds: 24}").out == expected.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv"),
        ("genes.csv --target stat", "did you mean 'state'"),
        ("genes.csv --size 0", "size: must be a whole number, 1 or more, not 0"),
        ("genes.csv --size 4", "size: 4 is more than the 3 columns"),
        ("genes.csv --size 1000000", "size: 1,000,000 is past the limit"),
        ("genes.csv --top 0", "top: must be"),
        ("genes.csv --permutations -1", "permutations: must be"),
        ("genes.csv --permutations 9000000", "permutations: 36,000,000 are past the limit"),
        ("genes.csv --workers 0", "workers: must be"),
        ("genes.csv --estimator lo", "did you mean 'loo'"),
        ("genes.csv --estimator bolstered", "needs continuous features"),
        ('genes.csv --estimator {"kind":"cv","folds":99}', "estimator.folds: 99 folds"),
        ('genes.csv --estimator {"kind":"loo","c":0.3}', "estimator.c: does not apply"),
        ("genes.csv --discretize 4", "discretize: must be 2, 3 or `distinct`"),
        ("genes.csv --top-variance 0", "top_variance: must be from 1"),
        ("genes.csv --class0 ill", "`class0` needs a `target`"),
        ("genes.csv --edges genes.csv", "genes.csv is an input"),
        ("genes.csv --edges absent/edges.csv", "a folder that exists"),
        ("mixed.csv --target state", "'dose' looks continuous"),
        ("mixed.csv --target flat", "two classes are needed"),
        ("mixed.csv --target grade --exclude dose", "'grade' has 3 different values"),
        ("mixed.csv --features grade,flat", "no column has two levels"),
    ],
)
def test_bad_input(arguments, message):
    status, out, err = cli("cod", *arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_a_search_that_would_take_days_is_refused():
    bits = np.random.default_rng(1).integers(2, size=(20, 500))
    pd.DataFrame(bits).add_prefix("g").to_csv("wide.csv", index=False)
    status, _, err = cli("cod", "wide.csv", "--target", "g0", "--size", 7)
    assert status == 2
    assert "too large: 1.47e+15 sets" in err


def test_negatives_in_brackets_are_not_taken_for_categories():
    frame = pd.DataFrame({"ratio": ["(0.5)", "(0.5)", "(1.2)", "0.7"], "state": [0, 1, 0, 1]})
    frame.to_csv("ratios.csv", index=False)
    status, _, err = cli("cod", "ratios.csv", "--target", "state", "--size", 1, "--discretize", 2)
    assert status == 2
    assert "'(0.5)' is not a plain number" in err
