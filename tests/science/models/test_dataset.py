import json
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from simlab.tables import sources
from tests.helpers import assert_mean, cli, shared_data, simulate_in_memory


def frame(rows=40, features=4):
    rng = np.random.default_rng(1)
    labels = np.arange(rows) % 3 > 0
    values = rng.normal(size=(rows, features)) + labels[:, None]
    return pd.DataFrame(values).add_prefix("g").assign(label=labels.astype(int))


def spec(path, rules=("nearest_mean",), sample=None, **model):
    model = {"kind": "dataset", "path": path, **model}
    return {"model": model, "sample": sample or {"n": 10}, "rules": rules, "estimators": ["loo"]}


@pytest.mark.parametrize(
    ("sample", "subsets"), [({"n": 2}, 15), ({"n": 3, "scheme": "stratified"}, 12)]
)
def test_every_subset_of_rows_is_equally_likely(sample, subsets):
    truth, _ = prepare(spec(frame(6), sample=sample)).cells[0].draw(range(6000))
    counts = Counter(frozenset(rows) for rows in truth.drawn.tolist())
    assert {len(rows) for rows in counts} == {sample["n"]}
    assert len(counts) == subsets
    expected = 6000 / subsets
    assert max(abs(count - expected) for count in counts.values()) < 4 * np.sqrt(expected)


@pytest.mark.parametrize(
    "rule",
    [
        "lda",
        "qda",
        {"kind": "lda", "select": {"kind": "ttest", "features": 2}},
        {"kind": "bagging", "members": 5, "base": "lda"},
        {"kind": "bagging", "members": 5, "base": "qda"},
    ],
)
def test_the_true_error_is_that_on_the_other_rows(rule):
    table = frame(700)  # long enough to be tested in parts
    values, labels = table.to_numpy()[:, :-1], table.label.to_numpy()
    study = spec(table, [rule])
    errors = simulate_in_memory(study, 6)["true_error"][0]
    for trial, error in enumerate(errors):
        alone = Batch(prepare(study).cells[0], range(trial, trial + 1))
        rows = alone.truth.drawn[0]
        assert np.array_equal(alone.sample.features[0], values[rows])
        wrong = alone.trained(0).classifiers.predict(values[None])[0, :, 0] != labels
        assert error == pytest.approx(np.delete(wrong, rows).mean())


def test_a_discretised_table_against_a_plain_histogram_rule():
    table = frame(features=2)
    bins = (table[["g0", "g1"]] > table[["g0", "g1"]].median()).to_numpy() @ [2, 1]
    labels, study = table.label.to_numpy(), spec(table, ["histogram"], discretize=2)
    drawn = prepare(study).cells[0].draw(range(20))[0].drawn
    for rows, error in zip(drawn, simulate_in_memory(study, 20)["true_error"][0], strict=True):
        lead = np.bincount(bins[rows], 2 * labels[rows] - 1, minlength=4)
        assert error == pytest.approx(np.delete((lead > 0)[bins] != labels, rows).mean())


def test_a_sample_may_use_up_a_class():
    study = spec(frame(6), ["majority"], {"n": 5})
    assert set(simulate_in_memory(study, 50)["true_error"][0]) == {0, 1}


def test_content_counts_and_the_path_does_not(tmp_path):
    frame().to_csv(tmp_path / "a.csv", index=False)
    frame().to_parquet(tmp_path / "b.parquet")
    first, *others = (
        simulate_in_memory(spec(source), 5)["true_error"]
        for source in (tmp_path / "a.csv", tmp_path / "b.parquet", frame())
    )
    assert all(np.array_equal(first, other) for other in others)


def test_a_sweep_parses_once_and_its_cells_travel_without_the_file(tmp_path, monkeypatch):
    path, parsed, parse = tmp_path / "a.csv", [], sources.split_rows
    monkeypatch.setattr(sources, "split_rows", lambda *given: parsed.append(1) or parse(*given))
    frame(400, 20).to_csv(path, index=False)
    study = spec(path, sample={"n": "$n"}, top_variance="$d")
    cells = prepare(study | {"sweep": {"n": [10, 11, 12, 13], "d": [19, 20]}}).cells
    assert len(parsed) == 1
    path.unlink()
    payload = pickle.dumps(cells)
    assert len(payload) < 1.2 * 8 * 400 * (19 + 20)
    assert pickle.loads(payload)[1].draw(range(2))[1].features.shape == (2, 10, 20)
    assert len({cell.model for cell in cells}) == 2


@pytest.mark.parametrize("as_file", [True, False])
def test_a_store_grows_on_the_same_table_and_refuses_a_changed_one(tmp_path, as_file):
    def run(table, trials):
        table.to_csv(tmp_path / "a.csv", index=False)
        source = tmp_path / "a.csv" if as_file else table
        return simlab.run(spec(source), tmp_path / "out.zarr", trials=trials, workers=1)

    run(frame(), 5)
    assert run(frame(), 9).true_error.notnull().sum() == 9
    with pytest.raises(InputError, match="the table"):
        run(frame().assign(g0=0.5), 12)


def test_a_study_can_move_with_its_table(tmp_path):
    (before := tmp_path / "before").mkdir()
    frame().to_csv(before / "a.csv", index=False)
    (before / "spec.yaml").write_text(json.dumps(spec("a.csv")))
    simlab.run(before / "spec.yaml", before / "out.zarr", trials=3, workers=1)
    after = before.rename(tmp_path / "after")
    assert simlab.run(after / "spec.yaml", after / "out.zarr", trials=5, workers=1).done.sum() == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": {"n": 40}}, "the table has 40 samples"),
        ({"sample": {"n": 20, "scheme": "stratified", "n0": 15}}, "15 points of class 0"),
        ({"discretize": "distinct"}, "model.discretize: .* limit of 1,048,576 bins"),
        ({"features": ["g0", "g9"]}, r"model.features\[1\]: .* unknown column 'g9'"),
        ({"top_variance": 5}, "model.top_variance: .* 4 features"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        prepare(spec(frame(), **options))


def test_columns_that_are_discrete_already():
    path = shared_data("spect.csv.gz")
    study = spec(path, ["histogram", "obc"], features=["F13", "F21", "F8"], discretize=2)
    assert prepare(study).cells[0].setting.space.size == 8
    assert prepare(spec(path)).cells[0].setting.space.size == 22


def test_the_nki_experiment_says_what_it_needs():
    outcome = cli("check", "nki_regression")
    assert outcome.status == 2
    assert "--set model.path=FILE" in outcome.err


def test_the_nki_experiment_from_the_current_folder(monkeypatch):
    monkeypatch.chdir(shared_data("nki295.csv.gz").parent)
    study = prepare("nki_regression", settings=["model.path=nki295.csv.gz"])
    results = simulate_in_memory(study.experiment, 400)
    assert_mean(results["true_error"][0], 0.2115, 0.0003)
    assert_mean(results["estimated_error"][0, 0], 0.0676, 0.0003)
    assert_mean(results["estimated_error"][0, 1], 0.2121, 0.0008)


def test_its_twin_runs_as_installed():
    results = simulate_in_memory("breast_cancer_regression", 200)
    resub, loo = results["estimated_error"][0].mean(axis=1)
    assert resub < results["true_error"].mean() < 0.12
    assert resub < loo


def of_subjects(sizes, paired=False):
    """Noise, in which the rows of a subject are nearly equal."""
    rng = np.random.default_rng(2)
    who = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    values = rng.normal(size=(len(sizes), 8))[who] + 0.05 * rng.normal(size=(len(who), 8))
    labels = rng.integers(2, size=len(who)) if paired else who % 2
    return pd.DataFrame(values).add_prefix("g").assign(label=labels, patient_id=who)


UNEQUAL = [1, 2, 3, 5, 8, 4, 2, 6, 1, 7, 3, 3] * 2


@pytest.mark.parametrize("scheme", ["full", "stratified"])
@pytest.mark.parametrize(("sizes", "n"), [([4] * 24, 32), ([4] * 24, 30), (UNEQUAL, 30)])
def test_the_truth_is_that_on_the_other_subjects(sizes, n, scheme):
    table = of_subjects(sizes)
    values, labels, who = table.to_numpy()[:, :8], table.label.values, table.patient_id.values
    study = spec(table, sample={"n": n, "scheme": scheme})
    cell = prepare(study).cells[0]
    for trial, error in enumerate(simulate_in_memory(study, 20)["true_error"][0]):
        alone = Batch(cell, range(trial, trial + 1))
        rows, groups = alone.truth.drawn[0], alone.sample.groups[0]
        assert len(set(rows)) == n
        assert set(groups) == set(range(cell.setting.subjects.total))
        assert len(set(zip(who[rows], groups, strict=True))) == len(set(who[rows]))
        if n == 32:
            assert set(Counter(who[rows]).values()) == {4}
        wrong = alone.trained(0).classifiers.predict(values[None])[0, :, 0] != labels
        assert error == pytest.approx(wrong[~np.isin(who, who[rows])].mean())


def test_every_row_of_equal_subjects_is_equally_likely():
    truth, _ = prepare(spec(of_subjects([3] * 4), sample={"n": 4})).cells[0].draw(range(6000))
    assert np.abs(np.bincount(truth.drawn.ravel()) - 2000).max() < 4 * np.sqrt(6000 * 2 / 9)


@pytest.mark.parametrize(
    ("rule", "options"), [({"kind": "knn", "neighbors": 1}, {}), ("histogram", {"discretize": 2})]
)
def test_noise_in_subjects_cannot_be_learnt(rule, options):
    def errors(**more):
        study = spec(of_subjects([5] * 60), [rule], {"n": 250}, **options, **more)
        found = simulate_in_memory(study, 40)
        return found["true_error"].mean(), found["estimated_error"].mean()

    assert min(errors()) > 0.35
    assert max(errors(groups="none")) < 0.2


def test_samples_that_subjects_do_not_allow():
    with pytest.raises(InputError, match=r"12 subjects, .* 'patient_id'.* at most 110"):
        prepare(spec(of_subjects([10] * 12), sample={"n": 111}))
    with pytest.raises(InputError, match="rows of several classes"):
        prepare(spec(of_subjects([4] * 9, paired=True), sample={"n": 8, "scheme": "stratified"}))


def test_categories_and_gaps_reach_the_rule():
    table = frame(90, 1).assign(subtype=[2, 1, 3] * 30)
    table.loc[::7, "g0"] = -999
    rule = {"kind": "pipeline", "steps": ["one_hot", "impute"], "base": "tree"}
    options = {"categorical": "subtype", "gap_codes": -999, "missing": "keep"}
    study = spec(table, [rule], {"n": 60}, **options)
    setting = prepare(study).cells[0].setting
    assert (setting.levels, setting.has_gaps) == ((0, 3), True)
    assert simulate_in_memory(study, 5)["true_error"].max() == 0
    with pytest.raises(InputError, match="impute"):
        prepare(spec(table, **options))


def test_small_subjects_share_a_group_only_with_their_own_class():
    """Or else `lpo` would stop, and a permutation would split a subject between the classes."""
    patient = np.repeat(range(40), np.tile([1, 1, 2, 2, 9], 8))
    frame = pd.DataFrame({"patient": patient, "x": range(120), "label": patient % 2})
    model = {"kind": "dataset", "path": frame, "groups": "patient", "features": ["x"]}
    spec = {"model": model, "sample": {"n": 24}, "rules": ["lda"], "estimators": ["lpo"]}
    sample = Batch(prepare(spec).cells[0], range(200)).sample
    patients = patient[sample.features[..., 0].astype(int)]
    assert max(len({*each}) for each in patients) > 8
    for own, groups, labels in zip(patients, sample.groups, sample.labels, strict=True):
        assert {*groups} == {*range(8)}
        assert len({*zip(own, groups, strict=True)}) == len({*own})
        assert len({*zip(groups, labels, strict=True)}) == 8
    assert np.nanmean(simulate_in_memory(spec, 200)["estimated_error"]) > 0.3
