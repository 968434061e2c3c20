"""What sequencing and proteomics programs write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simlab import InputError
from simlab.tables.numbers import to_numbers
from simlab.tables.sample_sheets import matched
from simlab.tables.samples import read_samples

SAMPLES, GENES = ["S1", "S10", "S1_b", "S2"], ["g1", "g2", "g3"]
COUNTS = 2 * np.random.default_rng(0).poisson(400, (4, 3))
SHEET = pd.DataFrame({"sample": SAMPLES, "label": ["ill", "well", "well", "ill"]})


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(source=".", count_column=None, labels=SHEET):
    return read_samples(source, "label", labels, (), False, False, None, count_column)[0]


def values(grid):
    order = [grid.samples.index(name) for name in SAMPLES]
    return to_numbers(grid.cells[order][:, [grid.names.index(gene) for gene in GENES]]).tolist()


def write(name, head, row, tail="", samples=SAMPLES):
    """A file for each sample. A space stands for a tab."""
    for sample in samples:
        counts = zip(GENES, COUNTS[SAMPLES.index(sample)], strict=True)
        rows = [row.format(gene=gene, count=count, half=count // 2) for gene, count in counts]
        (path := Path(name.format(sample))).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([head, *rows, tail]).replace(" ", "\t"))


SALMON = "Name Length EffectiveLength TPM NumReads", "{gene} 900 750.5 {half} {count}.000"
RSEM = "gene_id transcript_id(s) length effective_length expected_count TPM FPKM"
STAR = "N_unmapped 9 9 9\nN_multimapping 5 5 5\nN_noFeature 7 7000 7000\nN_ambiguous 1 0 0"
GDC = "gene_id gene_name unstranded stranded_first stranded_second tpm\nN_unmapped  9 9 9 "
PROGRAMS = {
    "salmon": ("{}/quant.sf", *SALMON),
    "salmon, with a suffix": ("quants/{}_quant/quant.sf", *SALMON),
    "salmon, in one folder": ("{}.sf", *SALMON),
    "kallisto": (
        "{}/kallisto/abundance.tsv",
        "target_id length eff_length est_counts tpm",
        "{gene} 900 750 {count} 3.5",
    ),
    "RSEM": ("{}.genes.results", RSEM, "{gene} t1,t2 900 750 {count}.00 3.5 2.5"),
    "HTSeq with ids": ("{}.txt", "", "{gene} 7157 TP53 {count}", "__no_feature   9"),
    "featureCounts": (
        "{}_featureCounts.txt",
        "# Program\nGeneid Chr Start End Strand Length a.bam",
        "{gene} 1 5 90 + 85 {count}",
    ),
    "STAR, unstranded": ("{}_trimmed_ReadsPerGene.out.tab", STAR, "{gene} {count} {half} {half}"),
    "STAR, forward": ("{}/star/ReadsPerGene.out.tab", STAR, "{gene} 800 {count} 20"),
    "STAR, reverse": ("{}_S7_L001_ReadsPerGene.out.tab", STAR, "{gene} 800 20 {count}"),
    "GDC": ("0a-7f/{}.rna_seq.star_gene_counts.tsv", GDC, "{gene} TP53 800 20 {count} 3.5"),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_counts_are_found(program):
    write(*PROGRAMS[program])
    grid = read()
    assert values(grid) == COUNTS.tolist()
    assert grid.has_counts


def test_genes_come_before_transcripts():
    write(*PROGRAMS["RSEM"])
    write("{}.isoforms.results", RSEM, "t{gene} g 900 750 1 3.5 2.5")
    grid = read()
    assert values(grid) == COUNTS.tolist()
    assert "column 'expected_count' is read" in grid.notes[0]


def test_another_column_can_be_chosen():
    write(*PROGRAMS["salmon"])
    grid = read(count_column="tpm")
    assert values(grid) == (COUNTS / 2).tolist()
    assert not grid.has_counts
    with pytest.raises(InputError, match="unknown column of numbers 'FPKM'"):
        read(count_column="FPKM")
    with pytest.raises(InputError, match="is for a folder"):
        read("S1/quant.sf", "TPM")


def test_columns_that_nothing_tells_apart():
    write("{}.txt", "", "{gene} {half} {count}")
    with pytest.raises(InputError, match="choose one of 2, 3 with `count_column`"):
        read()
    assert values(read(count_column="3")) == COUNTS.tolist()


def test_a_column_that_is_named_for_its_sample():
    for name in SAMPLES:
        write("{}.txt", f"gene length {name}", "{gene} 900 {count}", samples=[name])
    assert values(read()) == COUNTS.tolist()


def test_libraries_of_two_kinds():
    write("{}ReadsPerGene.out.tab", STAR, "{gene} {count} {half} {half}")
    write("{}ReadsPerGene.out.tab", STAR, "{gene} {count} 20 {count}", samples=["S2"])
    with pytest.raises(InputError, match=r"'unstranded' in S1.* and 'reverse' in S2"):
        read()
    assert values(read(count_column="unstranded")) == COUNTS.tolist()


def test_only_what_all_the_files_share_is_cut():
    files = ["A_1_trimmed.bam", "B_1_trimmed.bam", "B_2_1_trimmed.bam"]
    assert matched(files, ["A_1", "B_1"]) == {files[0]: "A_1", files[1]: "B_1"}
    assert matched(["A_1.bam", "B_2.bam"], ["A", "B"]) == {}


def test_files_from_geo_are_known_by_their_accessions():
    files = ["GSM11_ctl_1.txt.gz", "GSM112_trt.txt.gz"]
    assert matched(files, ["GSM112", "GSM11"]) == {files[0]: "GSM11", files[1]: "GSM112"}


def test_a_gene_with_very_many_exons():
    matrix = pd.DataFrame(COUNTS.T, columns=[f"{name}.bam" for name in SAMPLES])
    about = {"Chr": "chr1;" * 40_000, "Start": "1;2", "End": "3;4", "Strand": "+", "Length": 9}
    pd.DataFrame({"Geneid": GENES, **about}).join(matrix).to_csv("a.txt", sep="\t", index=False)
    grid = read("a.txt")
    assert values(grid) == COUNTS.tolist()
    assert grid.has_counts


def test_a_lone_quote_in_a_description():
    rows = [[gene, '"5 prime', *map(str, row)] for gene, row in zip(GENES, COUNTS.T, strict=True)]
    lines = [["#1.2"], ["3", "4"], ["Name", "Description", *SAMPLES], *rows]
    Path("a.gct").write_text("\n".join(map("\t".join, lines)))
    assert values(read("a.gct")) == COUNTS.tolist()


GEO = (Path(__file__).parent / "files" / "geo_status.txt").read_text()


@pytest.mark.parametrize("summary", ['"A study"', '"Plates of 5""', '"It is "odd"'])
def test_a_characteristic_comes_before_a_field_of_geo(summary):
    text = GEO.replace('"A study"', summary).replace('"s3"', summary)
    Path("a.txt").write_text(text.replace('"status: AD"', '""', 1))
    sheet = read("a.txt", labels=None).sheet
    assert sheet.texts(sheet.find("status", ())) == ["", "CTL", *["AD", "CTL"] * 11]
    assert sheet.texts(sheet.find("Sample_type", ())) == ["RNA"] * 24


@pytest.mark.parametrize("prefix", ["", "LFQ intensity "])
def test_protein_groups(prefix):
    names = [*GENES, "patchy", "REV__P1", "CON__P2", "P3", "P4"]
    amounts = np.vstack([COUNTS.T, [0, 5, 6, 7], np.ones((4, 4), int)])
    columns = {"Protein IDs": names, "Fasta headers": "sp|P1|A b;sp|P2|C d", "Intensity": 9}
    for kind, factor in (("Intensity", 3), ("iBAQ", 2), ("LFQ intensity", 1)):
        columns |= {f"{kind} {name}": factor * amounts[:, i] for i, name in enumerate(SAMPLES)}
    columns["iBAQ peptides"] = 4
    flagged = {"Reverse": "REV__P1", "Potential contaminant": "P3", "Only identified by site": "P4"}
    columns |= {flag: ["+" * (name == own) for name in names] for flag, own in flagged.items()}
    pd.DataFrame(columns).to_csv("proteinGroups.txt", sep="\t", index=False)
    grid = read("proteinGroups.txt", labels=SHEET.assign(sample=prefix + SHEET["sample"]))
    assert grid.names == (*GENES, "patchy")
    np.testing.assert_equal(to_numbers(grid.cells).T, [*COUNTS.T, [np.nan, 5, 6, 7]])
    assert "4 of the protein groups" in grid.notes[0]
    assert values(read("proteinGroups.txt", "ibaq")) == (2 * COUNTS).tolist()
