"""CSV as people really save it."""

import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.files import read, refusal, sample, wide

X, Y = sample()
FRAME = wide(X, Y)
CLEAN = FRAME.to_csv(index=False)
PLAIN = wide(X, ["a"] * 50).to_csv(index=False)

SAVED = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs and decimal commas": FRAME.to_csv(index=False, sep="\t", decimal=","),
    "typographic minus": FRAME.to_csv(index=False, sep=";", decimal=",").replace("-", "−"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "header case": FRAME.rename(columns=lambda name: name.upper() + " ").to_csv(index=False),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,,\n"),
    "title": "Embeddings, March\n\n" + CLEAN,
    "title from a spreadsheet": "Embeddings,,,,,\nExported,2025,,,,\n,,,,,\n" + CLEAN,
    "title in brackets": "[2025] Embeddings\n\n" + CLEAN,
    "pandas index": FRAME.to_csv(),
    "pandas index twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "numbers as names": FRAME.set_axis([*range(5), "label"], axis=1).to_csv(sep=";", decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "columns reversed": FRAME.iloc[:, ::-1].to_csv(index=False),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "other columns": FRAME.assign(row=range(50), score=0.5, text='a "b"\nc').to_csv(index=False),
}
CELLS = {
    "list": lambda row: str(row.tolist()),
    "str of an array": lambda row: np.array2string(row, max_line_width=30, floatmode="unique"),
    "repr of an array": lambda row: "array(" + str(row.tolist()) + ", dtype=float32)",
    "list of scalars": lambda row: str(list(row)),
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "spaces": lambda row: " ".join(map(str, row)),
    "decimal commas": lambda row: "[" + "; ".join(map(str, row)).replace(".", ",") + "]",
}
SAVED |= {
    f"cell: {name}": pd.DataFrame({"Embedding": map(spell, X), "label": Y}).to_csv()
    for name, spell in CELLS.items()
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_equals_the_clean_one(way, saved):
    events = read(saved(SAVED[way]))
    assert_array_equal(events.embeddings, X)
    assert events.labels.tolist() == Y


@pytest.mark.parametrize("missing", ["", "NA", "null", "#N/A", "<NA>", "\\N"])
def test_a_missing_vector_is_spelled_like_a_missing_number(missing, saved):
    events = read(saved(f'embedding,label\n"[0.5, 1.5]",a\n{missing},b\n'))
    assert_array_equal(events.embeddings, [[0.5, 1.5], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN + "1,2\n", "Line 52 has 2 cells, not 6"),
        (PLAIN + PLAIN, "Row 51 repeats the header"),
        (SAVED["numbers as names"] * 2, "Row 51 repeats the header"),
        (("\ufeff" + pd.DataFrame(np.c_[X, X]).to_csv(index=False)) * 2, "Row 51 repeats the header"),
        (PLAIN + '"0,5",1,1,1,1,a\n', "Row 51 has '0,5'"),
        (PLAIN.replace("e4", "Label"), "could each be 'label'"),
        ('embedding,label\n"[0.1 0.2 ... 0.9]",a\n', "shortened"),
        ("embedding;label\n[0,1, 0,2];a\n", "not a vector"),
        ('embedding,label\n"[[0.1, 0.2], [0.3, 0.4]]",a\n', "not a vector"),
        ('embedding,label\n"[0.1, 0.2, 0.",a\n', "not a vector"),
        ("0,1,2,3,0\n7,1,3,9,1\n", "No column is plainly the embedding"),
        ("0,2,5\n7,1,3\n", "could be a header or an embedding"),
        ("a,b,c\n0.1,0.2,0.3\n", "there are 'a', 'b', 'c'"),
    ],
)
def test_an_unclear_file_gets_its_cause(text, cause, saved):
    assert cause in refusal(saved(text))


@pytest.mark.parametrize("cell", ["", "NaN", "NA", "n/a", "null", "#N/A", " "])
def test_an_empty_cell_is_nan_or_no_label(cell, saved):
    events = read(saved(f"e0,e1,label\n0.5,{cell},1\n1.5,2.5,{cell}\n"))
    assert_array_equal(events.embeddings, [[0.5, np.nan], [1.5, 2.5]])
    assert events.labels.tolist() == ["1", None]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding, saved):
    path = saved("e0,e1,label\n" + "0.5,1.5,tea\n" * 2000 + "0.5,1.5,café\n", encoding)
    assert "--encoding" in refusal(path)
    assert read(path, encoding=encoding).labels[-1] == "café"


@pytest.mark.parametrize("delimiter", [",", " ", "\t"])
def test_savetxt_without_a_header_keeps_its_first_row(delimiter, tmp_path):
    np.savetxt(tmp_path / "a.csv", X, delimiter=delimiter)
    assert_array_equal(read(tmp_path / "a.csv").embeddings, X)


@pytest.mark.parametrize("first", ["12,-3,7,44", "1e-05,2e-05,3,4", "12,3,7,44", "0,1,1,0"])
def test_a_first_row_without_fractions_is_no_header(first, saved):
    events = read(saved(f"{first}\n5,6,7,8\n"), embedding="*")
    assert_allclose(events.embeddings, [list(map(float, first.split(","))), [5, 6, 7, 8]], rtol=1e-6)


@pytest.mark.parametrize("header", ["0,1,2,3", "1,2,3,4", "3,2,1,0"])
def test_counting_numbers_above_whole_numbers_are_a_header(header, saved):
    assert read(saved(f"{header}\n5,5,5,5\n")).embeddings.tolist() == [[5, 5, 5, 5]]


@pytest.mark.parametrize("others", ["1,3", "10,5"])
@pytest.mark.parametrize(("names", "cells"), [("e0,e1", "1,2"), ("embedding", '"[1, 2]"')])
def test_a_header_may_call_other_columns_by_numbers(names, cells, others, saved):
    assert read(saved(f"{names},{others}\n{cells},1,0\n")).embeddings.tolist() == [[1, 2]]


@pytest.mark.parametrize("first", [12, 0.5])
def test_a_headerless_file_may_have_trailing_separators_and_missing_values(first, saved):
    events = read(saved(f"{first},3,7,\n5,nan,,\n4,5,6,\n"))
    assert_array_equal(events.embeddings, [[first, 3, 7], [5, np.nan, np.nan], [4, 5, 6]])


def test_savetxt_with_a_header_and_float_labels(tmp_path):
    np.savetxt(tmp_path / "a.csv", np.c_[X, np.arange(50) % 2], delimiter=",", header="e0,e1,e2,e3,e4,label")
    events = read(tmp_path / "a.csv")
    assert_array_equal(events.embeddings, X)
    assert events.labels.tolist() == ["0", "1"] * 25


def test_labels_with_a_decimal_comma_are_whole_numbers(saved):
    assert read(saved("e0;e1;label\n0,5;1,5;1,0\n")).labels.tolist() == ["1"]


@pytest.mark.parametrize("dimension", [768, 16_384])
@pytest.mark.parametrize("way", ["list", "str of an array"])
def test_long_vectors_in_one_cell(dimension, way, saved):
    embeddings, labels = sample(3, dimension)
    with np.printoptions(threshold=dimension):
        text = pd.DataFrame({"embedding": map(CELLS[way], embeddings), "label": labels}).to_csv(index=False)
    assert_allclose(read(saved(text)).embeddings, embeddings)


@pytest.mark.parametrize("header", [True, False])
def test_many_columns_with_decimal_commas(header, saved):
    embeddings, _ = sample(5, 768)
    text = pd.DataFrame(embeddings).to_csv(sep=";", decimal=",", index=False, header=header)
    assert_array_equal(read(saved(text)).embeddings, embeddings)


def test_a_row_may_equal_a_short_header_of_numbers(saved):
    assert read(saved("0,1\n0.5,0.5\n0,1\n")).embeddings.tolist() == [[0.5, 0.5], [0, 1]]


def test_a_gzip_ending_may_be_in_capitals(tmp_path):
    FRAME.to_csv(tmp_path / "A.CSV.GZ", compression="gzip")
    assert_array_equal(read(tmp_path / "A.CSV.GZ").embeddings, X)
