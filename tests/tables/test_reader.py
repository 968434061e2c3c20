import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from simlab.errors import InputError
from simlab.tables import layout, read_table
from tests.helpers import shared_data

CLEAN = "id,label,a,b\ns1,poor,1.5,2000.25\ns2,good,-0.5,3\ns3,poor,0.125,17\n"
VALUES = [[1.5, 2000.25], [-0.5, 3], [0.125, 17]]
FRAME = pd.DataFrame(VALUES, columns=["a", "b"]).assign(label=["poor", "good", "poor"])
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, label="label", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, label, **options)

    return read


def assert_clean(table):
    assert table.values.tolist() == VALUES
    assert [name.lower() for name in table.features] == ["a", "b"]
    assert table.labels.tolist() == [True, False, True]
    assert table.classes == ("good", "poor")


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": "Study of 2024,,,\n\n# exported, by, someone\n" + CLEAN,
    "empty rows": CLEAN.replace("\ns2", "\n\n,,,\n  \ns2") + ",,,\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("id,label,a,b", "ID,Label,A,B"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("b,\n", "b\n"),
    "R's write.csv": CLEAN.replace("id,", '"",').replace("\ns", "\n"),
    "R's write.table": CLEAN.replace("id,", "").replace("\ns", "\n").replace(",", " "),
    "numeric id": CLEAN.replace("id,", "PatientID,").replace("\ns", "\n"),
    "remarks": "label,a,b,Notes\npoor,1.5,2000.25,redone\ngood,-0.5,3,\npoor,0.125,17,\n",
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAVED)
def test_forms_give_the_clean_result(read, form):
    assert_clean(read(SAVED[form]))


REFUSED = [
    (CLEAN.replace("-0.5", ""), "row 3, column 'a': the value is missing"),
    ("Title\n\n" + CLEAN.replace("-0.5", "NA"), "row 5, column 'a': the value is missing"),
    (CLEAN.replace("17", "high"), "row 4, column 'b': 'high' is not a plain number"),
    (CLEAN.replace("17", "1_7"), "'1_7' is not a plain number"),
    (CLEAN.replace("17", "inf"), "row 4, column 'b': inf is too large"),
    (CLEAN + "s4,fair,1,2\n", "row 5, column 'label': 'fair' is a third class"),
    (CLEAN.replace("good", ""), "row 3, column 'label': the label is missing"),
    (CLEAN.replace("good", "poor"), "every label is 'poor'"),
    (CLEAN.replace("2000", "2,000"), "row 2 .* 4 fields, but this row has 5"),
    (GERMAN.replace("17", "1.700"), "has a comma, but '1.700' has a point"),
    ("label\ta\nx\t1,234\ny\t12\n", "decimal comma or a thousands separator"),
    ("label,a,dose\nx,1.5,5 mg\ny,2.5,7 mg\n", "'5 mg' is not a plain number"),
    (CLEAN + "Total,,1,2\n", "row 5, column 'id': 'Total' marks a summary"),
    (CLEAN.replace("s2", '"s2'), "row 3: a quoted value runs on"),
    (CLEAN.replace("a,b", "label,b"), "2 columns are named 'label'"),
    (CLEAN.replace("a,b", ",b"), "column 3 has values but no name"),
    (CLEAN.replace("label", "lable"), "did you mean 'lable'"),
    (CLEAN.partition("\n")[2], "add a header row"),
    (CLEAN.partition("\n")[0], "no data below the header"),
    ("gene,s1,s2\nlabel,x,y\na,1,2\n", "set `genes_in_rows`"),
    ("", "empty"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED)
def test_faults_name_their_place_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_other_containers(tmp_path):
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (tmp_path / f"t.csv.{suffix}").write_bytes(module.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    FRAME.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"read me": ["first"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    for source in [*tmp_path.iterdir(), FRAME, FRAME.set_axis(["x", "y", "z"])]:
        assert_clean(read_table(source, "label"))
    with pytest.raises(InputError, match="choose one with `sheet`"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet", "t.zip"])
def test_a_damaged_file(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(CLEAN.encode())[:30])
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / name, "label")


def test_a_frame_keeps_every_bit_and_names_its_faults():
    values = np.random.default_rng(0).normal(size=(6, 3))
    frame = pd.DataFrame(values).assign(label=[True, False] * 3)
    assert np.array_equal(read_table(frame, "label").values, values)
    frame.loc[4, 1] = np.nan
    with pytest.raises(InputError, match="row 4, column '1': the value is missing"):
        read_table(frame, "label")


def test_the_size_limit(read, monkeypatch):
    monkeypatch.setattr(layout, "MOST_CELLS", 10)
    with pytest.raises(InputError, match="limit of 10 cells"):
        read(CLEAN)


def test_genes_in_rows(read):
    text = "gene,about,s1,s2,s3\nlabel,,poor,good,poor\na,x,1.5,-0.5,0.125\nb,y,2000.25,3,17\n"
    assert_clean(read(text, genes_in_rows=True, exclude=["about"]))
    assert_clean(read_table(FRAME.T, "label", genes_in_rows=True))
    with pytest.raises(InputError, match="column 's2', row 'a': the value is missing"):
        read(text.replace("-0.5", ""), genes_in_rows=True, exclude=["about"])


def test_which_label_is_class_0(read):
    assert read("label,a\n10,1.5\n9,2\n9.0,3\n").classes == ("9", "10")
    assert read(CLEAN, class0="poor").labels.tolist() == [False, True, False]
    two_of_three = read(CLEAN + "s4,fair,1,2\n", classes=["poor", "fair"])
    assert two_of_three.labels.tolist() == [False, False, True]


def test_a_serial_number_is_never_silently_a_feature(read):
    text = "scn,label,BID,ID1\n" + "".join(f"{7 * i},{i % 2},{i % 3},{i % 4}\n" for i in range(12))
    with pytest.raises(InputError, match="'scn' has a different whole number"):
        read(text)
    assert read(text, exclude=["scn"]).features == ("BID", "ID1")
    assert read(text, features=["ID1", "scn"]).features == ("ID1", "scn")


def test_categories_and_no_label(read):
    text = "colour,size\nred,1\nblue,0\nred,0\n"
    table = read(text, None, discretize=2)
    assert table.labels is None
    assert table.levels == (("blue", "red"), ("0", "1"))
    assert table.bins()[0].tolist() == [3, 0, 2]
    assert read(text, None).levels == (None, None)
    assert read(f"{text}green,1\n", None).level_counts == (3, 0)


def test_a_misspelt_category_is_no_level_of_its_own(read):
    assert read("g\nAA\nAa\naa\nAa\n", None).levels == (("AA", "Aa", "aa"),)
    with pytest.raises(InputError, match="row 2, column 'g': 'Low' is nearly 'low'"):
        read("g\nLow\nlow\nhigh\nlow\n", None)
    with pytest.raises(InputError, match="row 5, column 'label': 'Poor' is nearly 'poor'"):
        read(CLEAN + "s4,Poor,1,2\n", classes=["good", "poor"])


def test_top_variance_and_levels():
    frame = pd.DataFrame(
        {"low": np.arange(6) / 9, "even": [6.5, 5, 4, 3, 2, 1], "tied": [0, 1, 2, 9, 9, 9]}
    )
    assert read_table(frame, top_variance=2).features == ("even", "tied")
    assert read_table(frame, discretize=3).values[:, 1].tolist() == [2, 2, 1, 1, 0, 0]
    at_the_top = pd.DataFrame({"a": [0, 1, 9, 9, 9]})
    assert read_table(at_the_top, discretize=2).values[:, 0].tolist() == [0, 0, 1, 1, 1]


def test_a_shipped_data_set():
    table, original = read_table("sklearn:breast_cancer", "label"), load_breast_cancer()
    assert np.array_equal(table.values, original.data)
    assert table.classes == ("benign", "malignant")
    assert table.labels.sum() == 212
    with pytest.raises(InputError, match="unknown scikit-learn data set"):
        read_table("sklearn:covtype", "label")


def test_the_median_split_of_the_nki_table():
    split = read_table(shared_data("nki295.csv.gz"), "label", discretize=2)
    assert split.values.shape == (295, 4919)
    assert split == read_table(shared_data("nki295_binary_median.csv.gz"), "label", discretize=2)
