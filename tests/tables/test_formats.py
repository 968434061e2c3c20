"""Labels in a second file, and the formats of expression data."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab import InputError
from simlab.spec.study import prepare
from simlab.tables import read_table

COUNTS = np.random.default_rng(0).poisson(40, (6, 5))
SAMPLES, GENES = ["a-1", "a-2", "a-3", "b-1", "b-2", "b-3"], [f"g{each}" for each in range(5)]
CLASSES = ["ill", "well", "well", "ill", "ill", "well"]
MATRIX = pd.DataFrame(COUNTS.T, pd.Index(GENES, name="gene"), SAMPLES)
SHEET = pd.DataFrame({"batch": [1, 2] * 3, "sample": SAMPLES, "label": CLASSES})[::-1]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHEET.to_csv("sheet.csv", index=False)


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def assert_clean(table):
    assert table.values.tolist() == COUNTS.tolist()
    assert [table.classes[label] for label in table.labels.astype(int)] == CLASSES
    assert list(table.features) == GENES


@pytest.mark.parametrize(
    "spelling",
    [
        "{}",
        "/data/run 1/{}.sorted.bam",
        "star/{}Aligned.out.bam",
        "C:\\cel\\{}.CEL.gz",
        "{}/accepted_hits.bam",
    ],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_the_names_show_which_way_a_table_lies(spelling, transposed):
    matrix = MATRIX.rename(columns=spelling.format)
    (matrix.T if transposed else matrix).to_csv("counts.csv")
    table = read_table("counts.csv", "label", labels="sheet.csv")
    assert_clean(table)
    assert list(table.samples) == SAMPLES


def test_names_that_r_has_changed():
    MATRIX.rename(columns=lambda name: name.replace("-", ".")).to_csv("counts.csv")
    assert_clean(read_table("counts.csv", "label", labels=SHEET))


def test_what_only_one_file_has_is_left_out_and_named():
    matrix = MATRIX.assign(symbol=list("VWXYZ"), length=900, extra=7)
    matrix.to_csv("counts.csv")
    sheet = pd.concat([SHEET, pd.DataFrame({"sample": ["lost"], "label": ["other"]})])
    table = read_table("counts.csv", "label", labels=sheet)
    assert_clean(table)
    assert "extra, length, symbol" in table.notes[0]
    assert "counts.csv: lost" in table.notes[1]


@pytest.mark.parametrize("beside", ["call", ""])
def test_numbered_samples_with_text_beside_each(beside):
    """Both the sheet's row numbers and the genes' numbers could pass for the samples'."""
    numbers = [3, 1, 2, 6, 4, 5]
    header = ["gene", *(cell for number in numbers for cell in (number, beside))]
    rows = [
        [gene, *(cell for count in MATRIX.loc[gene] for cell in (count, "P"))] for gene in GENES
    ]
    written("counts.csv", "\n".join(",".join(map(str, row)) for row in [header, *rows]))
    pd.DataFrame({"patient": numbers, "label": CLASSES}, range(1, 7)).to_csv("sheet.csv")
    assert_clean(read_table("counts.csv", "label", labels="sheet.csv"))


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.assign(sample=list("uvwxyz")), "no column of the DataFrame has the names"),
        (pd.concat([SHEET, SHEET[:1].assign(label="ill")]), "'b-3' is in row 5 too"),
        (SHEET.assign(twin=SAMPLES), "'sample' and 'twin' could each name the samples"),
        (SHEET.assign(label=[None, *CLASSES[1:]]), "the label is missing"),
    ],
)
def test_a_sheet_that_does_not_settle_the_labels(sheet, message):
    MATRIX.to_csv("counts.csv")
    with pytest.raises(InputError, match=message):
        read_table("counts.csv", "label", labels=sheet)


def test_a_table_that_could_lie_either_way():
    pd.DataFrame(np.eye(6) + 0.5, SAMPLES, SAMPLES).to_csv("square.csv")
    with pytest.raises(InputError, match="set `genes_in_rows`"):
        read_table("square.csv", "label", labels="sheet.csv")
    assert (
        len(read_table("square.csv", "label", labels="sheet.csv", genes_in_rows=True).values) == 6
    )


def test_a_copy_of_the_label_in_the_table_is_no_feature():
    MATRIX.T.assign(label=[0, 1, 1, 0, 0, 1]).to_csv("counts.csv")
    assert_clean(read_table("counts.csv", "label", labels="sheet.csv"))


def test_annotations_beside_a_row_of_labels():
    labels = pd.DataFrame([CLASSES], ["label"], SAMPLES)
    pd.concat([labels, MATRIX.assign(symbol=list("VWXYZ"))]).to_csv("counts.csv")
    assert_clean(read_table("counts.csv", "label", genes_in_rows=True))


@pytest.mark.parametrize("tool", ["htseq", "star"])
def test_a_folder_of_count_files(tmp_path, tool):
    for name in [*SAMPLES, "unlisted"]:
        counts = MATRIX.get(name, MATRIX["a-1"]).items()
        if tool == "star":
            rows = ["N_unmapped\t9\t9\t9", *(f"{gene}\t{count}\t0\t1" for gene, count in counts)]
            written(f"{name}ReadsPerGene.out.tab", "\n".join(rows))
        else:
            rows = [*(f"{gene}\t{count}" for gene, count in counts), "__no_feature\t9"]
            (tmp_path / f"{name}.htseq.counts.gz").write_bytes(
                gzip.compress("\n".join(rows).encode())
            )
    table = read_table(tmp_path, "label", labels="sheet.csv")
    assert_clean(table)
    assert "unlisted" in table.notes[0]


GCT = "#1.2\n5\t6\n" + MATRIX.set_index(pd.Index(["na"] * 5), append=True).to_csv(sep="\t")


@pytest.mark.parametrize(
    "cls",
    [
        "6 2 1\n# ill well\nill well well ill ill well",
        "6 2 1\r\n#ill well\r\n0 1 1 0 0 1\r\n",
        "6\t2\t1\t\t\t\n#\twell\till\t\t\t\nill\twell\twell\till\till\twell\n\n",
    ],
)
def test_cls(cls):
    MATRIX.to_csv("counts.csv")
    MATRIX.T.to_csv("rows.csv")
    for table in (written("a.gct", GCT), "counts.csv", "rows.csv"):
        assert_clean(read_table(table, "label", labels=written("a.cls", cls)))


def test_cls_numbers_that_tools_read_differently_stay_numbers():
    cls = written("a.cls", "6 2 1\n# ill well\n1 0 0 1 1 0")
    assert read_table(written("a.gct", GCT), "label", labels=cls).classes == ("0", "1")


def test_gct_with_its_own_labels():
    header, *rows = GCT.splitlines()[2:]
    lines = ["#1.3", "5\t6\t1\t1", header, "\t".join(["label", "na", *CLASSES]), *rows]
    assert_clean(read_table(written("a.gct", "\n".join(lines)), "label"))


def series(values=True):
    def row(field, cells):
        return "\t".join([f"!Sample_{field}", *(f'"{cell}"' for cell in cells)])

    # The first sample has no age, so its class has moved up a row.
    ages, classes = [f"age: {age}" for age in range(40, 45)], [f"label: {c}" for c in CLASSES]
    matrix = MATRIX.set_axis(accessions := [f"GSM{i}" for i in range(6)], axis=1)
    return "\n".join(
        [
            '!Series_title\t"A study, of sorts; made up"',
            row("title", SAMPLES),
            row("geo_accession", accessions),
            row("characteristics_ch1", [classes[0], *ages]),
            row("characteristics_ch1", ["", *classes[1:]]),
            "!series_matrix_table_begin",
            matrix[: 5 * values].to_csv(sep="\t").strip(),
            "!series_matrix_table_end",
        ]
    )


def test_a_series_matrix():
    assert_clean(read_table(written("GSE.txt", series()), "label"))


def test_a_series_matrix_without_values_is_a_sheet():
    with pytest.raises(InputError, match="give this file as `labels`"):
        read_table(written("GSE.txt", series(values=False)), "label")
    MATRIX.to_csv("counts.csv")
    assert_clean(read_table("counts.csv", "label", labels="GSE.txt"))


ARFF = """% Weka's
@RELATION test
@ATTRIBUTE 'cell size'\tINTEGER [1, 10]
@attribute smoker { 'n', 'y'}
@attribute class { 'très malade', well}
@DATA
1,'n','très malade'
% between
?,'y',well
3,?,well
"""


def test_arff():
    table = read_table(written("a.arff", ARFF + "4,'y',well"), "class", missing="keep")
    assert (table.features, table.classes) == (("cell size", "smoker"), ("très malade", "well"))
    np.testing.assert_equal(table.values, [[1, 0], [np.nan, 1], [3, np.nan], [4, 1]])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.arff", ARFF + "4,'y',well", "row 9, column 'cell size': the value is missing"),
        ("a.arff", ARFF + "4,'y',wel\n5,'y',well", "row 11, column 'class': 'wel' is not among"),
        ("a.arff", ARFF + "4,'y'\n", "row 11 .* 3 fields, but this row has 2"),
        ("a.arff", ARFF.partition("@DATA")[0], "no @data"),
        ("a.gct", GCT.rsplit("g4", 1)[0], "states 5 genes and 6 samples, but the file has 4"),
        ("GSE.txt", series().rsplit("g4", 1)[0], "cut short"),
    ],
)
def test_a_damaged_file_gets_its_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        read_table(written(name, text), "class")


def test_no_header():
    written("a.data", "5.1,?,a\n4.9,3.0,b\n4.7,3.2,a\n4.6,3.1,b\n")
    with pytest.raises(InputError, match="no_header"):
        read_table("a.data", "3")
    table = read_table("a.data", "3", no_header=True, missing="drop", positive="a")
    assert (table.features, table.classes) == (("1", "2"), ("b", "a"))
    assert table.values.tolist() == [[4.9, 3.0], [4.7, 3.2], [4.6, 3.1]]


def test_in_a_matrix_the_rows_that_are_dropped_are_genes():
    pd.concat([MATRIX, MATRIX[:1].rename({"g0": "patchy"}).assign(**{"a-2": None})]).to_csv("a.csv")
    table = read_table("a.csv", "label", labels=SHEET, missing="drop")
    assert_clean(table)
    assert "patchy" in table.notes[0]


def test_transforms():
    pd.concat([MATRIX, MATRIX[:1].rename({"g0": "__ambiguous"})]).to_csv("a.csv")
    logs = read_table("a.csv", "label", labels=SHEET, transform="log2")
    np.testing.assert_allclose(logs.values, np.log2(COUNTS + 1))
    one = read_table("a.csv", "label", labels=SHEET, transform="log_cpm", features=["g1"])
    np.testing.assert_allclose(
        one.values[:, 0], np.log2(1e6 * COUNTS[:, 1] / COUNTS.sum(axis=1) + 1)
    )
    with pytest.raises(InputError, match=r"column 'a-1', row 'g0': -\d+ is negative"):
        read_table(-MATRIX, "label", labels=SHEET, transform="log2")


def test_counts_are_not_taken_for_serial_numbers():
    counts = np.random.default_rng(1).poisson(8, (10, 60))
    counts[:, 30] = [7, 3, 5, 4, 12, 9, 8, 11, 10, 6]
    table = pd.DataFrame(counts).add_prefix("g").assign(label=[0, 1] * 5)
    assert len(read_table(table, "label").features) == 60


def test_a_spec_and_cod_read_alike(tmp_path):
    (tmp_path / "study").mkdir()
    MATRIX.to_csv("study/counts.csv")
    SHEET.to_csv("study/samples.csv")
    model = "{kind: dataset, path: counts.csv, labels: samples.csv, transform: log2, positive: ill}"
    spec = written("study/spec.yaml", f"model: {model}\nsample: {{n: 4}}\nrules: [lda]")
    population = prepare(spec).cells[0].model._population
    np.testing.assert_allclose(population.points, np.log2(COUNTS + 1))
    assert population.labels.tolist() == [each == "ill" for each in CLASSES]
    options = {"size": 1, "discretize": 2, "workers": 1}
    plain = simlab.cod(MATRIX.T.assign(label=CLASSES), "label", **options)
    assert simlab.cod("study/counts.csv", "label", labels=SHEET, **options).equals(plain)
    with pytest.raises(InputError, match="only `assess` can impute"):
        simlab.cod(MATRIX, missing="impute")
