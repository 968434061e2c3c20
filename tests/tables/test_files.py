"""From bytes to a grid: encodings, numbers, workbooks, ARFF and the statistics packages."""

import datetime
import gzip
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simlab import InputError
from simlab.tables import read_table
from simlab.tables.numbers import to_numbers
from simlab.tables.samples import read_samples
from tests.helpers import shared_data

FILES = Path(__file__).parent / "files"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grid_of(source, label="label", labels=None, sheet=None):
    return read_samples(source, label, labels, (), False, False, sheet)[0]


def columns_of(source, **options):
    grid = grid_of(source, **options)
    return {name: grid.texts(column) for column, name in enumerate(grid.names)}


def written(content, name="a.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize(
    ("encoding", "name", "ill", "well"),
    [
        *((each, "âge", "décédé", "guéri") for each in ("utf-8", "cp1252", "utf-16-le", "utf-32")),
        ("cp1252", "año", "sí", "no"),
        ("cp1252", "BMI kg/m²", "Crohn’s", "none"),
        ("cp1251", "возраст", "болен", "здоров"),
        ("gbk", "年龄", "患病", "健康"),
        ("cp932", "年齢", "病気あり", "健康"),
        ("cp949", "나이", "환자", "건강"),
    ],
)
def test_encodings(encoding, name, ill, well):
    text = f"label,{name}\r\n" + f"{ill},61\r\n{well},47\r\n" * 20
    found = columns_of(written(text.encode(encoding)))
    assert found == {"label": [ill, well] * 20, name: ["61", "47"] * 20}


def test_an_accent_far_down_a_file():
    text = "label,a\n" + f"{'x' * 500},1\n" * 1000 + "guéri,2\n"
    assert columns_of(written(text))["label"][-1] == "guéri"


def test_excel_on_windows():
    assert columns_of(FILES / "cp1252.csv")["ferritin (µg/L)"][:2] == ["428", "1064"]


def test_a_zip_file_must_hold_one_table():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.csv", "")
        archive.writestr("a.csv", "label,a\nx,1\n")
    assert columns_of("a.zip") == {"label": ["x"], "a": ["1"]}
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("b.csv", "label,a\ny,2\n")
    with pytest.raises(InputError, match="holds 2 files"):
        grid_of("a.zip")


def test_a_name_is_no_pattern_and_a_suffix_may_mislead():
    text = b"label\ta\nx\t1\n"
    for name in (written(gzip.compress(text), "a [1]::b.TSV.GZ"), written(text, "a.xls")):
        assert columns_of(name) == {"label": ["x"], "a": ["1"]}
    assert columns_of(written((FILES / "table.xls").read_bytes()))["b"] == ["2000", "3", "17"]


def two_columns(a, b):
    rows = zip("xyxy", a.split("|"), b.split("|"), strict=True)
    return written("label;a;b\n" + "".join(f"{';'.join(row)}\n" for row in rows))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1.5|2.5|0.5|1.5", "1,012|509|2,000,000|766"),
        ("1,5|2,5|0,5|1,5", "1.012|509|2.000.000|766"),
        ("1,5|2,5|0,5|1,5", "1\xa0012|509|2\xa0000\xa0000|766"),
        ("1.5|2.5|0.5|1.5", "1'012|509|2'000'000|766"),
        ("15e-1|25e-1|5e-1|15e-1", "1.012,0|509|2.000.000|766"),
    ],
)
def test_thousands_separators_that_the_table_settles(a, b):
    table = read_table(two_columns(a, b), "label")
    assert table.values.T.tolist() == [[1.5, 2.5, 0.5, 1.5], [1012, 509, 2e6, 766]]


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ("7|3|3|5", "1.012|509|1.323|766", "'1.012' could have a decimal point or a thousands"),
        ("7|3|3|5", "1,012|509|1,323|766", "'1,012' could have a decimal comma or a thousands"),
        ("1.5|2.5|0.5|1.5", "0.125|1,234|2.375|3.5", "'1,234' has a comma, but"),
    ],
)
def test_thousands_separators_that_it_does_not(a, b, message):
    with pytest.raises(InputError, match=message):
        read_table(two_columns(a, b), "label")


def test_thousands_among_hundreds():
    with pytest.raises(InputError, match=r"row 5, column 'ferritin': '1.012' could have"):
        read_table(FILES / "thousands.csv", "outcome")


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("7|3|3|5", "1.012|1.025|1.003|1.031"),
        ("7|3|3|5", "1.012|2|3|4.567"),
        ("7|3|3|0.5", "1.012|509|1.323|766"),
    ],
)
def test_three_decimals_stay_decimals(a, b):
    values = read_table(two_columns(a, b), "label").values
    assert values[:, 1].tolist() == [float(each) for each in b.split("|")]


def test_a_block_of_numbers_gaps_and_words():
    frame = pd.DataFrame({"a": [1.5, np.nan], "b": ["−2,5", "#NULL!"], "c": ["1_2", "."]})
    frame.to_csv("a.csv", index=False)
    for cells in (grid_of(frame).cells, grid_of("a.csv").cells):
        np.testing.assert_equal(to_numbers(cells), [[1.5, -2.5, np.nan], [np.nan] * 3])


@pytest.mark.parametrize("name", ["table.xls", "table.ods"])
def test_other_workbooks(name):
    assert columns_of(FILES / name) == {
        "label": ["poor", "good", "poor"],
        "a": ["1.5", "-0.5", "0.125"],
        "b": ["2000", "3", "17"],
        "seen": ["2024-01-31"] * 3,
    }


def test_hidden_rows_are_read_and_noted():
    grid = grid_of(FILES / "hidden_rows.xlsx", "outcome")
    assert len(grid.rows) == 60
    assert "hides 20 of its rows" in grid.notes[0]


def test_each_sheet_has_its_own_rows_and_notes():
    with pd.ExcelWriter("a.xlsx", engine="openpyxl") as book:
        for name in ("old", "new"):
            frame = pd.DataFrame({"label": ["x", "y"], "a": [0.1, 2]})
            frame.to_excel(book, sheet_name=name, startrow=2, index=False)
        book.sheets["old"].column_dimensions["B"].hidden = True
    assert "hides some of its columns" in grid_of("a.xlsx", sheet="old").notes[0]
    new = grid_of("a.xlsx", sheet="new")
    assert (new.notes, new.rows) == ((), ("row 4", "row 5"))


def test_arff_with_a_quote_only_in_later_rows():
    assert columns_of(FILES / "quoted_later.arff")["class"] == ["good", "very bad"] * 2


def test_arff_with_an_extra_value():
    with pytest.raises(InputError, match=r"row 7 .* 3 fields, but this row has 4"):
        grid_of(FILES / "extra_value.arff")


@pytest.mark.parametrize(
    "row",
    [
        "'it\\'s, 5%',2024-01-31,0,'very bad'",
        '"it\'s, 5%" ,\t2024-01-31, 0, very bad, % a comment',
        "'it\\'s, 5%'\t2024-01-31\t0\t'very bad'",
        "'it\\'s, 5%' 2024-01-31 0 'very bad'",
        "{0 'it\\'s, 5%', 1 2024-01-31}",
    ],
)
def test_arff_rows_as_weka_reads_them(row):
    kinds = ["'a note' string", 'seen DATE "yyyy-MM-dd"', "x real", "label{'very bad' , good}"]
    text = "\n".join(["% a", "@relation a b", *(f"@attribute\t{each}" for each in kinds), "@data"])
    assert columns_of(written(f"{text}\n{row}\n", "a.txt")) == {
        "a note": ["it's, 5%"],
        "seen": ["2024-01-31"],
        "x": ["0"],
        "label": ["very bad"],
    }


CODED = pd.DataFrame(
    {
        "label": [1.0, 2, 2, 1, 1],
        "site": [1.0, 2, 3, 7, np.nan],
        "pain": [0.0, 3, 4, 5, 10],
        "seen": [datetime.date(2024, 1, 31)] * 5,
    }
)
LABELS = {
    "label": {1: "well", 2: "ill"},
    "site": {1: "lung", 2: "liver", 3: "skin"},
    "pain": {0: "none", 10: "worst"},
}


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels(suffix):
    import pyreadstat

    getattr(pyreadstat, f"write_{suffix}")(CODED, f"a.{suffix}", variable_value_labels=LABELS)
    assert columns_of(f"a.{suffix}") == {
        "label": ["well", "ill", "ill", "well", "well"],
        "site": ["lung", "liver", "skin", "7", ""],
        "pain": ["0.0", "3.0", "4.0", "5.0", "10.0"],
        "seen": ["2024-01-31"] * 5,
    }
    assert "pain (0 is 'none'), pain (10 is 'worst')" in grid_of(f"a.{suffix}").notes[0]


def test_values_that_spss_calls_missing_are_gaps():
    import pyreadstat

    gaps = {"pain": [{"lo": 5, "hi": 99}], "label": [2]}
    pyreadstat.write_sav(CODED, "a.sav", variable_value_labels=LABELS, missing_ranges=gaps)
    found = columns_of("a.sav")
    assert found["pain"] == ["0.0", "3.0", "4.0", "", ""]
    assert found["label"] == ["well", "", "", "well", "well"]


def test_a_transport_file_of_sas():
    import pyreadstat

    pyreadstat.write_xport(CODED, "a.xpt")
    found = columns_of("a.xpt")
    assert (found["site"], found["seen"][0]) == (["1.0", "2.0", "3.0", "7.0", ""], "2024-01-31")


@pytest.mark.slow
def test_r_files():
    assert columns_of(FILES / "study.RData") == {
        "label": ["poor", "good", "poor"],
        "a": ["1.5", "-0.5", "0.125"],
        "b": ["2000", "", "17"],
        "seen": ["2024-01-31 00:00:00", "", "2024-03-01 00:00:00"],
        "at": ["2024-01-31 10:30:00"] * 3,
        "sex": ["é", "", "m"],
        "ok": ["True", "", "False"],
        "site": ["liver", "lung", ""],
        "arm": ["y", "x", ""],
    }
    with pytest.raises(InputError, match="choose one with `sheet` of 'visits', 'counts'"):
        grid_of(FILES / "study.RData", None)
    sheet = pd.DataFrame({"sample": ["s3", "s2", "s1"], "label": ["x", "y", "y"]})
    for name, table in (("study.RData", "counts"), ("counts.rds", None)):
        found = columns_of(FILES / name, labels=sheet, sheet=table)
        assert found == {"g1": ["1", "3", "5"], "g2": ["2", "4", "6"]}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_anndata():
    import anndata
    from scipy import sparse

    values = np.arange(12.0).reshape(4, 3) / 8
    with pd.option_context("future.infer_string", False):  # which older releases cannot write
        about = pd.DataFrame({"label": pd.Categorical(list("xyyx"))}, list("abcd"))
        genes = pd.DataFrame(index=["g1", "id", "g3"])
        layers = {"counts": 8 * values}
        anndata.AnnData(sparse.csr_matrix(values), about, genes, layers=layers).write("a.h5ad")
    table = read_table("a.h5ad", "label")
    assert (table.features, table.samples) == (("g1", "id", "g3"), tuple("abcd"))
    assert table.values.tolist() == values.tolist()
    assert table.labels.tolist() == [False, True, True, False]
    layer = grid_of("a.h5ad", sheet="counts")
    assert to_numbers(layer.cells).tolist() == (8 * values).tolist()


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"needs pyreadstat; .*\[formats\]"):
        grid_of(written(b"x", "a.sav"))


@pytest.mark.parametrize("suffix", ["dta", "sav", "sas7bdat", "rds", "ods", "arff", "csv"])
def test_a_damaged_file_is_named(suffix):
    with pytest.raises(InputError, match=rf"a\.{suffix}: "):
        grid_of(written(bytes(range(200)), f"a.{suffix}"))


@pytest.mark.parametrize(
    ("name", "shape", "column", "values"),
    [
        ("abm.dta", (581, 43), "sex", {"female", "male", ""}),
        ("blood_storage.rda", (316, 20), "Recurrence", {"0.0", "1.0"}),
        ("omega3.sav", (308, 49), "b1", {"female", "male"}),
    ],
)
def test_public_files(name, shape, column, values):
    grid = grid_of(shared_data(name))
    assert (len(grid.rows), len(grid.names)) == shape
    assert set(grid.texts(grid.find(column, ()))) == values
