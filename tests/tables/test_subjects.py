from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import read_table
from tests.helpers import shared_data

FILES = Path(__file__).with_name("columns")


def noise(seed, subjects=24, size=4, features=10, icc=0.6, paired=False):
    """A table in a random order, with each row's subject and its number within the subject."""
    rng = np.random.default_rng(seed)
    who, turn = np.divmod(rng.permutation(subjects * size), size)
    values = icc**0.5 * rng.normal(size=(subjects, features))[who]
    values += (1 - icc) ** 0.5 * rng.normal(size=values.shape)
    labels = turn % 2 if paired else rng.permutation(subjects)[who] % 2
    return pd.DataFrame(values).add_prefix("m").assign(label=labels), who, turn


def found(frame, **options):
    return read_table(frame, "label", **options)


def are(table, who):
    return table.groups != () and np.array_equal(table.subject_numbers, pd.factorize(who)[0])


@pytest.mark.parametrize(
    ("name", "subjects", "source"),
    [
        ("replicates_in_name", 24, "the stems of the names in the column 'sample'"),
        ("replicates_mrn", 24, "the column 'MRN'"),
        ("duplicate_rows", 30, "equal values"),
    ],
)
def test_the_three_ways_and_how_to_undo_them(name, subjects, source):
    table = read_table(FILES / f"{name}.csv", "outcome")
    assert (len(set(table.groups)), table.grouped_by) == (subjects, source)
    assert table.features == tuple(f"m{number}" for number in range(20))
    assert any(source in note and "`groups` to none" in note for note in table.notes)
    undone = read_table(FILES / f"{name}.csv", "outcome", groups="none")
    assert (undone.groups, undone.features) == ((), table.features)
    assert undone != table


NAMINGS = [
    ("patient_id", "{0}"),
    ("Subject", "S{0:03}"),
    ("id", "{0}"),
    ("who", "K-{0}"),
    ("code", "{0}"),
    ("code", "4{0:03}71"),
    ("sample", "P{0}_rep{1}"),
    ("sample", "P{0:02}{2}"),
    ("sample", "visit{1}.mouse{0}"),
    ("file", "run_{0}_{1}.wav"),
    ("name", "{2}-P{0}-{1}"),
]


@pytest.mark.parametrize(("column", "form"), NAMINGS)
def test_subjects_under_any_name(column, form):
    frame, who, turn = noise(1)
    frame[column] = [form.format(a, b, "abcd"[b]) for a, b in zip(who, turn, strict=True)]
    table = found(frame)
    assert are(table, who)
    assert column not in table.features
    assert are(found(frame, exclude=[column]), who)
    assert are(found(frame, features=["m1", "m2", "m3", "m4"]), who)


@pytest.mark.parametrize(("column", "form"), [("patient", "{0}"), ("sample", "P{0}_{1}")])
def test_a_subject_may_have_both_classes(column, form):
    frame, who, turn = noise(2, size=2, paired=True)
    frame[column] = [form.format(a, "NT"[b]) for a, b in zip(who, turn, strict=True)]
    assert are(found(frame), who)


def test_the_names_of_a_matrix_and_the_columns_of_its_sheet():
    frame, who, turn = noise(3)
    names = [f"D{a}_{b}" for a, b in zip(who, turn, strict=True)]
    matrix = frame.drop(columns="label").set_axis(names).T
    assert are(found(matrix, labels=pd.DataFrame({"name": names, "label": frame.label})), who)
    names = [f"GSM{number}" for number in range(len(who))]
    sheet = pd.DataFrame({"name": names, "label": frame.label, "donor": who})
    assert are(found(matrix.set_axis(names, axis=1), labels=sheet), who)


def test_a_few_subjects_with_names_of_words():
    frame, who, turn = noise(8, subjects=6, size=8)
    assert are(
        found(frame.assign(file=[f"{'ABCDEF'[a]}_{b}" for a, b in zip(who, turn, strict=True)])),
        who,
    )


def test_modest_likeness_in_few_features_is_nearly_always_found():
    hits = 0
    for seed in range(30):
        frame, who, turn = noise(seed, subjects=20, features=3, icc=0.3)
        hits += are(
            found(frame.assign(sample=[f"P{a}_{b}" for a, b in zip(who, turn, strict=True)])), who
        )
    assert hits >= 26


def test_stems_without_likeness_are_no_subjects():
    alarms = 0
    for seed in range(60):
        frame, who, turn = noise(seed, icc=0)
        names = [f"cage{a}_{b}" for a, b in zip(who, turn, strict=True)]
        alarms += bool(found(frame.assign(sample=names)).groups)
    assert alarms <= 3  # the level is 1%


def test_names_that_give_a_class_or_a_condition_are_no_subjects():
    frame, _, _ = noise(4, subjects=60, size=1)
    frame["m0"] += 3 * frame.label
    number = frame.groupby("label").cumcount().astype(str)
    prefix = frame.label.map({0: "ctl_", 1: "trt_"})
    assert not found(frame.assign(sample=prefix + number)).groups
    assert not found(frame.assign(id=number)).groups
    strain = np.arange(60) % 3
    frame[["m1", "m2"]] += 2 * strain[:, None]
    names = np.array(["wt_", "het_", "ko_"])[strain] + prefix + number
    assert not found(frame.assign(sample=names, site_id=strain)).groups


@pytest.mark.parametrize("columns", [1, 3, 6, 12, 20])
@pytest.mark.parametrize("rows", [40, 600])
def test_symptoms_repeat_by_chance(rows, columns):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        illness = rng.normal(size=(rows, 1))
        has = illness + rng.normal(size=(rows, columns)) * (0.3 + seed / 2) > seed / 3
        frame = pd.DataFrame(has * 1).add_prefix("s").assign(label=illness[:, 0] > 0)
        assert not found(frame).groups
        assert not found(frame.assign(total=has.sum(axis=1), label=has[:, 0])).groups


def test_copies_of_few_features_of_symptoms_and_of_a_single_row():
    frame, who, turn = noise(5, subjects=30, size=3, features=2, icc=1)
    assert are(found(frame), who)
    assert are(found(frame.assign(replicate=turn)), who)
    frame, who, _ = noise(5, subjects=30, size=3, features=12, icc=1)
    for rare in (frame.iloc[:, :12] > 0, frame.iloc[:, :12] > 1, frame[["m0"]]):
        assert len(set(found(rare.assign(label=frame.label)).groups)) == len(rare.drop_duplicates())
    frame, _, _ = noise(5, size=1)
    twice = pd.concat([frame, frame[:1].assign(label=1 - frame.label[0])], ignore_index=True)
    assert are(found(twice), np.arange(25) % 24)


def test_a_truth_table_that_is_run_several_times_has_no_copies():
    inputs = np.tile(np.arange(32), 4)[:, None] >> np.arange(5) & 1
    assert not found(pd.DataFrame(inputs).assign(label=inputs[:, 0] ^ inputs[:, 1])).groups


def test_a_measurement_that_defines_the_class_is_no_subject():
    frame, _, _ = noise(6, subjects=200, size=1)
    frame["grade"] = (5 + 2 * frame.m0).round().clip(0, 10)
    frame["label"] = frame.grade > 4
    frame["PT"] = (12 + frame.m1).round()
    assert found(frame).features[-2:] == ("grade", "PT")
    assert not found(frame, exclude=["grade", "PT"]).groups


def test_a_measurement_that_may_be_a_subject_is_a_question():
    frame, who, _ = noise(7)
    frame["weight"] = 50 + who**2 // 3 + who
    with pytest.raises(InputError, match=r"'weight' may name subjects.*`groups`"):
        found(frame)
    assert "weight" in found(frame.assign(patient=who)).features


def growth(seed, spread):
    """Thirty animals in two classes, weighed on ten days. The day matters most."""
    rng = np.random.default_rng(seed)
    who, day = np.divmod(np.arange(300), 10)
    weight = 10 * day + spread * rng.normal(size=30)[who] + rng.normal(size=300)
    return pd.DataFrame({"weight": weight, "day": day, "Lamb": who + 1, "label": who // 15}), who


def test_subjects_that_are_followed_over_time():
    frame, who = growth(0, spread=2)
    assert are(found(frame), who)
    assert found(frame).features == ("weight", "day")
    assert are(found(frame, exclude=["Lamb"]), who)
    changing = frame.rename(columns={"Lamb": "id"}).assign(label=(who + frame.day // 5) % 2)
    assert are(found(changing), who)


def test_visits_alone_make_no_likeness():
    alarms = sum(bool(found(growth(seed, 0)[0], exclude=["Lamb"]).groups) for seed in range(40))
    assert alarms <= 2  # the level is 1%


@pytest.mark.parametrize("form", ["{}", "L{}"])
def test_a_feature_in_runs_within_the_classes_is_a_question_without_likeness(form):
    frame, _ = growth(1, spread=0)
    frame["Lamb"] = frame.Lamb.map(form.format)
    with pytest.raises(InputError, match=r"'Lamb' may name subjects.*come together.*`groups`"):
        found(frame)
    assert "Lamb" in found(frame, groups="none").features


def test_an_id_that_repeats_without_likeness_gets_a_note():
    frame, who, _ = noise(9, size=2, icc=0, paired=True)
    table = found(frame.assign(ID=who))
    assert not table.groups
    assert any("'ID' are not clearly alike" in note for note in table.notes)
    assert not any("alike" in note for note in found(frame.assign(ID=frame.index)).notes)


def test_the_unordered_factors_of_r_are_categories(tmp_path):
    rdata = pytest.importorskip("rdata")
    frame, _, _ = noise(10, subjects=30, size=1, features=1)
    codes = pd.Categorical(np.tile(["1", "2", "10"], 10))
    serial = pd.Categorical(np.arange(30).astype(str))
    rdata.write_rds(
        tmp_path / "a.rds", frame.assign(race=codes, visits=np.tile([1, 2, 10], 10), ID=serial)
    )
    table = found(tmp_path / "a.rds")
    assert table.features == ("m0", "race", "visits")
    assert table.words == {"race": ("1", "2", "10")}


@pytest.mark.parametrize("name", ["breast_cancer", "digits", "iris", "wine"])
def test_shipped_tables_draw_no_alarm(name):
    table = found(f"sklearn:{name}", classes="all")
    assert not table.groups
    assert not table.are_counts


@pytest.mark.parametrize(
    ("name", "label", "subjects"),
    [
        ("parkinsons.data", "status", 32),
        ("spect.csv.gz", "label", 0),
        ("credit.csv", "default", 0),
        ("strep_tb.csv", "improved", 0),
    ],
)
def test_public_tables(name, label, subjects):
    assert len(set(read_table(shared_data(name), label, missing="keep").groups)) == subjects
