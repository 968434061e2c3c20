"""A DataFrame's numbers are never written as text, and read as that text would."""

import numpy as np
import pandas as pd
import pytest

from simlab.errors import InputError
from simlab.tables import read_table
from simlab.tables.typed import TypedCells


def mixed():
    random, rows = np.random.default_rng(0), np.arange(24)
    return pd.DataFrame(
        {
            "sample_id": 2**60 + rows,
            "tiny": random.normal(size=24) * 1e-7,
            "single": random.normal(size=24).astype(np.float32),
            "count": random.poisson(3, 24).astype(np.uint8),
            "flag": rows % 3 == 0,
            "gappy": np.where(rows == 4, np.nan, rows % 5),
            "nullable": pd.array([None, *rows[1:] % 4], "Int64"),
            "maybe": pd.array([*(rows[1:] % 2 == 0), None], "boolean"),
            "written": [f" {each / 8} " for each in rows % 7],
            "sex": pd.Categorical(["f", "m", "m"] * 8),
            "patient": rows // 2,
            "label": rows // 12,
        }
    )


def test_each_cell_is_spelt_as_python_spells_it():
    frame = mixed().assign(large=1e22, far=-np.inf)
    rows = frame.astype(object).to_numpy().tolist()
    expected = [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in rows]
    assert TypedCells.of(frame).as_text().tolist() == expected
    assert TypedCells.of(frame).T[2:5, [1, 0]].as_text().tolist() == [
        [expected[1][column], expected[0][column]] for column in range(2, 5)
    ]


@pytest.mark.parametrize("missing", ["drop", "keep"])
def test_a_frame_reads_as_its_text_does(missing):
    frame = mixed()
    text = frame.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
    text["nullable"] = text.nullable.str.removesuffix(".0")
    options = {"groups": "patient", "missing": missing}
    found, expected = (read_table(each, "label", **options) for each in (frame, text))
    np.testing.assert_array_equal(found.values, expected.values)
    for name in ("features", "levels", "classes", "samples", "groups", "notes"):
        assert getattr(found, name) == getattr(expected, name)
    assert found.samples[-2] != found.samples[-1]


def test_a_bad_number_is_named():
    with pytest.raises(InputError, match="row 0, column 'far': inf is too large"):
        read_table(mixed()[["tiny", "label"]].assign(far=np.inf), "label")


@pytest.mark.parametrize("genes_in_rows", [False, True])
@pytest.mark.parametrize("dtype", [float, int])
def test_a_wide_matrix_is_not_turned_into_text(monkeypatch, genes_in_rows, dtype):
    values = (50 * np.random.default_rng(1).random((10, 3000))).astype(dtype)
    frame = pd.DataFrame(values).add_prefix("g").assign(label=[0, 1] * 5).add_prefix("s", axis=0)
    spelt, as_text = [], TypedCells.as_text
    monkeypatch.setattr(TypedCells, "as_text", lambda x: spelt.append(x.kinds.size) or as_text(x))
    table = read_table(frame.T if genes_in_rows else frame, "label", genes_in_rows=genes_in_rows)
    np.testing.assert_array_equal(table.values, values)
    assert 0 < sum(spelt) < values.size / 4
