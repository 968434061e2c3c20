import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import read_alike, read_table
from simlab.tables.depth import refuse_uneven_depth

FILES = Path(__file__).with_name("columns")


def read(name, label="outcome", **options):
    return read_table(FILES / f"{name}.csv", label, for_diagnosis=True, **options)


def plain(name):
    return pd.read_csv(FILES / f"{name}.csv")


def noted(table, *words):
    return any(all(word in note for word in words) for note in table.notes)


def beside(values):
    """A table of 60 rows, whose column `x` repeats these values."""
    return plain("code_999")[["outcome", "age"]].assign(x=np.resize(values, 60))


@pytest.mark.parametrize(
    ("name", "options"),
    [("nominal_text", {}), ("nominal_digit", {}), ("nominal_coded", {"categorical": ["subtype"]})],
)
def test_categories_beside_numbers(name, options):
    table, subtypes = read(name, **options), plain(name).subtype.astype(str)
    assert table.level_counts == (0, 3)
    assert [table.levels[1][int(each)] for each in table.values[:, 1]] == subtypes.tolist()
    assert not noted(table, "codes")
    assert read_table(plain(name)[::-1], "outcome", **options).levels == table.levels


def test_whole_numbers_that_may_be_codes():
    assert noted(read("nominal_coded"), "codes: subtype.", "`categorical`")
    assert read_table(beside([10, 9, 2]), "outcome", categorical="x").levels[1] == ("2", "9", "10")


def test_one_unknown_is_a_level_or_a_gap():
    assert read("sex_unknown").levels[0] == ("female", "male", "unknown")
    table = read("sex_unknown", gap_codes=["Unknown"], missing="impute")
    assert (table.words["sex"], table.gap_counts) == (("female", "male"), {"sex": 1})


@pytest.mark.parametrize(
    "levels",
    [["0", "1", "2", "3+"], ["1", "2a", "2b"], ["<50", "50-60", ">60"], ["5 mg", "10 mg", "none"]],
)
def test_levels_with_digits(levels):
    assert read_table(beside(levels), "outcome").levels[1] == tuple(sorted(levels))


def test_dates_and_free_text_are_named_at_once():
    frame = beside(["2024-01-31", "2024-02-01"]).assign(
        seen=np.resize(["3 Mar 2021", "1/2/21", ""], 60),
        visit_date=20240101 + np.arange(60) % 9,
        story=[f"seen by doctor {'abcdef'[row % 6]}{'ghijk'[row % 5]}" for row in range(60)],
        part=np.resize(["train", "test"], 60),
    )
    table = read_table(frame, "outcome")
    assert table.features == ("age",)
    assert noted(table, "dates: x, seen, visit_date;", "free text: story;", "test: part")
    assert read_table(frame, "outcome", features=["x", "story"]).level_counts == (0, 30)


def test_one_refusal_names_every_bad_column():
    frame = plain("code_999").assign(
        crp=plain("below_lod").marker,
        height=[f"{150 + row % 12} cm" for row in range(60)],
        sex=np.resize(["male", "female", "male", "Male"], 60),
        bmi=[np.nan, *np.linspace(20, 30, 59)],
    )
    with pytest.raises(InputError, match="5 faults") as refusal:
        read_table(frame, "outcome")
    assert all(repr(name) in str(refusal.value) for name in frame.columns[2:])


def test_a_code_for_a_gap():
    with pytest.raises(InputError, match=r"999 may stand for a gap, in 4 .*`gap_codes`"):
        read("code_999", missing="impute")
    coded = plain("code_999").marker
    for codes in ([999], "marker=999", ["ND", "999.0"]):
        table = read("code_999", gap_codes=codes, missing="impute")
        np.testing.assert_array_equal(table.values[:, 1], coded.mask(coded == 999))
    assert read("code_999", gap_codes="none").values.max() == 999
    assert read("code_999", gap_codes=["age=999"]).values.max() == 999
    with pytest.raises(InputError, match="unknown column 'mark'"):
        read("code_999", gap_codes=["mark=999"])


@pytest.mark.parametrize(
    ("values", "is_code"),
    [([20, 80, 45, -9], True), ([1, 2, 3, 99], True), ([60, 85, 99], False), ([-9, -5, 4], False)],
)
def test_only_a_far_value_may_be_a_code(values, is_code):
    if is_code:
        with pytest.raises(InputError, match=f"{values[-1]} may stand for a gap"):
            read_table(beside(values), "outcome")
    else:
        assert set(read_table(beside(values), "outcome").values[:, 1]) == set(values)


def test_gaps_are_counted_for_each_column():
    assert read("gap_dot", missing="impute").gap_counts.keys() == {"bmi"}
    assert noted(read("nearly_empty", missing="impute"), "60 samples", "crp (58)")
    table = read_table(beside(["1.5", "#NULL!", "#N/A", "2.5"]), "outcome", missing="keep")
    assert table.gap_counts == {"x": 30}


def test_an_empty_column_is_left_out():
    table = read_table(beside([""]), "outcome")
    assert table.features == ("age",)
    assert noted(table, "no value", "x")


def test_values_beyond_a_limit():
    with pytest.raises(InputError, match=r"'<9' is beyond a limit.*`censored`"):
        read("below_lod")
    for choice, value in {"limit": "9", "half": "4.5"}.items():
        expected = plain("below_lod").marker.replace("<9", value).astype(float)
        assert read("below_lod", censored=choice).values[:, 1].tolist() == expected.tolist()
    table = read_table(beside(["> 90", "≤0.5", "7"]), "outcome", censored="half")
    assert table.values[:3, 1].tolist() == [90, 0.25, 7]


@pytest.mark.parametrize(
    "classes",
    [
        ("control", "case"),
        ("Healthy", "cancer"),
        ("normal", "Abnormal"),
        ("no event", "event"),
        ("non-responder", "Responder"),
        ("-", "+"),
        ("0", "1"),
        ("benign", "malignant"),
    ],
)
def test_the_positive_class_has_the_condition(classes):
    frame = beside([1.5, 2]).assign(outcome=np.resize(classes, 60))
    table = read_table(frame, "outcome", for_diagnosis=True)
    assert (table.classes, table.labels[:2].tolist()) == (classes, [False, True])
    other = read_table(frame, "outcome", for_diagnosis=True, positive=classes[0])
    assert other.classes == classes[::-1]
    assert read_table(frame, "outcome").classes == tuple(sorted(classes))


def test_estimated_counts_whose_depth_differs():
    options = {"label": "group", "labels": FILES / "sheet.csv"}
    assert read("depth_salmon", features=["g1", "g2"], **options).are_counts
    assert not read("depth_salmon", transform="log_cpm", **options).are_counts
    with pytest.raises(InputError, match=r"depth of 'treated' is .* log_cpm"):
        refuse_uneven_depth(read("depth_salmon", **options))


def test_what_counts_of_reads_look_like():
    rng = np.random.default_rng(0)
    means = rng.lognormal(3, 2, 2000)
    counts = rng.poisson(means, (12, 2000))

    def of(values):
        return read_table(pd.DataFrame(values).add_prefix("g").assign(y=[0, 1] * 6), "y")

    assert of(counts).are_counts
    assert refuse_uneven_depth(of(counts)) is None
    assert of(counts * rng.uniform(0.5, 2, (12, 1))).are_counts
    intensities = means * rng.lognormal(0, 0.3, counts.shape)
    others = (
        intensities,
        intensities.round(1),
        np.log2(counts + 1),
        counts % 3,
        counts.clip(max=255),
    )
    assert not any(of(values).are_counts for values in (*others, counts - 5, counts[:, :20]))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"discretize": 3},
        {"transform": "log_cpm", "features": ["crp", "sex"]},
        {"transform": "log2", "top_variance": 2},
        {"categorical": ["age"], "gap_codes": ["unknown", 428], "missing": "keep"},
    ],
)
def test_a_second_table_is_read_as_the_first(options):
    first = read("sex_unknown", **options)
    saved = pickle.dumps(first.coding)
    assert b"P001" not in saved
    rows = np.flatnonzero(first.labels)[::-1]
    second = plain("sex_unknown").iloc[rows, ::-1].rename(columns=str.upper).assign(more=1.5)
    table = read_alike(pickle.loads(saved), second, "outcome", missing=options.get("missing"))
    np.testing.assert_allclose(table.values, first.values[rows], rtol=1e-14)
    np.testing.assert_array_equal(first.coding.values_of(second), table.values)
    assert table.labels.all()
    assert (table.levels, table.classes) == (first.levels, first.classes)
    assert table.samples == tuple(second.PATIENT_ID)


def test_faults_of_a_second_table():
    coding, frame = read("sex_unknown").coding, plain("sex_unknown")
    for changed, message in [
        (frame.drop(columns=["age", "crp"]), "lack the features age, crp"),
        (frame.replace("unknown", "other"), "row 0, column 'sex': unknown value 'other'"),
        (frame.replace("relapse", "death"), "row 1, column 'outcome': unknown label 'death'"),
        (frame.assign(bmi=np.nan), r"bmi \(40\)"),
    ]:
        with pytest.raises(InputError, match=message):
            read_alike(coding, changed, "outcome")
    values = coding.values_of(frame[["age"]], needed=[1])
    assert values.sum(axis=1).tolist() == frame.age.tolist()


def test_a_second_table_has_its_own_subjects():
    coding = read("replicates_mrn").coding
    assert len(set(read_alike(coding, FILES / "replicates_in_name.csv", "outcome").groups)) == 24
