import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import fastavro
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from driftgauge.events import Events
from driftgauge.formats.avro import schema_text
from driftgauge.formats.files import Columns, count_rows, delimited, parquet, read_events, read_table, table
from tests.support.files import WRITERS, lists, read, records, refusal, sample, wide, write_avro, write_jsonl
from tests.support.messages import FLOATS

X, Y = sample()
every_format = pytest.mark.parametrize("name", WRITERS)


@every_format
def test_every_format_gives_the_same_events_in_chunks(name, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "CHUNK_VALUES", 3000)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(parquet, "_HELD_VALUES", 1000)
    embeddings, labels = sample(130, 70)
    WRITERS[name](tmp_path / name, embeddings, labels)

    chunks = list(read_events(tmp_path / name, Columns()))

    events = Events.join(chunks)
    assert len(chunks) > 2
    assert all(
        chunk.embeddings.dtype == np.float32 and chunk.embeddings.flags.c_contiguous for chunk in chunks
    )
    assert_array_equal(events.embeddings, embeddings)
    assert events.labels.tolist() == labels
    assert events.offsets.tolist() == list(range(130))
    assert count_rows(tmp_path / name, Columns()) in (130, None)


@every_format
@pytest.mark.parametrize("labels", [[0, 1], ["0", "1"], [0.0, 1.0]], ids=["int", "text", "float"])
def test_a_number_is_one_label_however_it_is_stored(name, labels, tmp_path):
    WRITERS[name](tmp_path / name, X, labels * 25)
    assert read(tmp_path / name).labels.tolist() == ["0", "1"] * 25


@every_format
def test_nan_stays_in_its_row(name, tmp_path):
    embeddings = X.copy()
    embeddings[7, 2] = np.nan
    WRITERS[name](tmp_path / name, embeddings, Y)
    assert_array_equal(read(tmp_path / name).embeddings, embeddings)


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"parts"}))
def test_a_truncated_file_is_refused(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](path, X, ["a"] * 50)
    path.write_bytes(path.read_bytes()[:-30])
    assert any(cause in refusal(path) for cause in ("cut short", "Line 5"))


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"parts"}))
def test_a_file_without_rows_is_refused(name, tmp_path):
    WRITERS[name](tmp_path / name, X[:0], [])
    assert any(cause in refusal(tmp_path / name) for cause in ("no rows", "is empty"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.npz", None, "no such file"),
        ("empty.parquet", b"", "is empty"),
        ("book.xlsx", b"PK", "must end in .npz"),
        ("tensor.pt", b"PK", "pickle"),
        ("renamed.npy", pickle.dumps(X), "not .npy"),
        ("renamed.h5", b"a,b\n1,2\n", "not .h5"),
        ("renamed.csv.gz", b"a,b\n1,2\n", "Not a gzipped file"),
        ("array.json", b'[{"embedding": [1, 2]}]', "one per line"),
    ],
)
def test_a_wrong_file_gets_its_cause(name, content, cause, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


def test_a_url_is_not_taken_for_a_missing_file():
    assert "not read from URLs" in refusal(Path("s3://bucket/a.parquet"))


def test_a_full_disk_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "TemporaryFile", lambda: Path("/dev/full").open("r+b", 0))  # noqa: SIM115
    monkeypatch.setattr(parquet, "_HELD_VALUES", 0)
    WRITERS["wide.parquet"](tmp_path / "a.parquet", *sample(dimension=100))
    assert "TMPDIR" in refusal(tmp_path / "a.parquet")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    pickled = np.array([Touches(tmp_path / "touched")] * 50)
    np.savez(tmp_path / "needed.npz", embeddings=X, labels=pickled)
    np.savez(tmp_path / "unused.npz", embeddings=X, notes=pickled)
    assert "astype(str)" in refusal(tmp_path / "needed.npz")
    assert len(read(tmp_path / "unused.npz")) == 50
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"embeddings": X[:, 0]}, "one float32, not a vector"),
        ({"embeddings": X.reshape(5, 10, 5)}, "shape (10, 5)"),
        ({"embeddings": X * 1j}, "complex"),
        ({"embeddings": X[:, :0]}, "empty"),
        ({"embeddings": np.zeros((2, 20_000))}, "the limit is 16,384"),
        ({"embeddings": X, "labels": Y[1:]}, "'embeddings' has 50, 'labels' has 49"),
        ({"embeddings": X, "labels": X}, "argmax"),
        ({"embeddings": X, "labels": ["x" * 300] * 50}, "the limit is 200"),
    ],
)
def test_wrong_shapes_are_named(arrays, cause, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    assert cause in refusal(tmp_path / "a.npz")


def test_axes_of_length_one_are_dropped(tmp_path):
    np.savez(tmp_path / "a.npz", embeddings=X[:, None], labels=np.array(Y)[:, None], version=3)
    events = read(tmp_path / "a.npz")
    assert_array_equal(events.embeddings, X)
    assert events.labels.tolist() == Y


def test_npy_has_no_labels(tmp_path):
    np.save(tmp_path / "a.npy", X.astype(np.float16))
    events = read(tmp_path / "a.npy")
    assert_array_equal(events.embeddings, X.astype(np.float16))
    assert set(events.labels) == {None}


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    (tmp_path / "a.h5").write_bytes(b"x")
    monkeypatch.delitem(sys.modules, "driftgauge.formats.files.hdf5", raising=False)
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install 'driftgauge[files]'" in refusal(tmp_path / "a.h5")


def test_npz_loads_no_other_format_library(tmp_path):
    np.savez(tmp_path / "a.npz", embeddings=X)
    code = (
        "import sys; from driftgauge.formats.files import *; list(read_events(sys.argv[1], Columns()));"
        "print({'pyarrow', 'h5py', 'pandas', 'clevercsv', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.npz"], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.avro", "a.csv"])
def test_a_missing_vector_is_a_row_of_nan_and_a_short_one_is_refused(name, tmp_path):
    def written(vectors):
        path, rows = tmp_path / name, [{"id": 7, "embedding": vector} for vector in vectors]
        {
            ".parquet": lambda: pq.write_table(pa.Table.from_pylist(rows), path),
            ".jsonl": lambda: write_jsonl(path, rows),
            ".avro": lambda: write_avro(path, {"id": "int", "embedding": ["null", FLOATS]}, rows),
            ".csv": lambda: pd.DataFrame(rows).to_csv(path),
        }[path.suffix]()
        return path

    events = read(written([None, [0.5, 1], [], [2, 3]]))
    assert_array_equal(events.embeddings, [[np.nan] * 2, [0.5, 1], [np.nan] * 2, [2, 3]])
    assert "Row 2 has 3 dimensions, and earlier rows have 2" in refusal(written([[0.5, 1], [1, 2, 3]]))


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float16()), pa.large_list(pa.float64()), pa.list_(pa.int8(), 2)]
)
def test_parquet_lists_of_any_kind(kind, tmp_path):
    pq.write_table(pa.table({"v": pa.array([[1, 2], [3, None]]).cast(kind)}), tmp_path / "a.parquet")
    assert_array_equal(read(tmp_path / "a.parquet").embeddings, [[1, 2], [3, np.nan]])


def test_wide_parquet_in_several_row_groups(tmp_path):
    embeddings, labels = sample(50, 70)
    wide(embeddings, labels).assign(id=range(50)).to_parquet(tmp_path / "a.parquet", row_group_size=16)
    events = read(tmp_path / "a.parquet")
    assert_array_equal(events.embeddings, embeddings)
    assert events.ids.tolist() == list(map(str, range(50)))


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_nested_fields_have_dotted_names(name, tmp_path):
    rows = [
        {"out": {"values": [1.5, 2], "top": {"name": "cat"}, "score": 0.9}, "id": 2**62 + 1},
        {"out": None},
    ]
    path = tmp_path / name
    pq.write_table(pa.Table.from_pylist(rows), path) if name == "a.parquet" else write_jsonl(path, rows)
    events = read(path, label="out.top.name")
    assert_array_equal(events.embeddings, [[1.5, 2], [np.nan, np.nan]])
    assert (events.labels.tolist(), events.ids.tolist()) == (["cat", None], [str(2**62 + 1), None])


def test_hdf5_groups_are_paths(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["train/E"], file["test/E"], file["test/Y_predicted"] = X, X[:9], Y[:9]
    assert "could be 'test/E', 'train/E'" in refusal(tmp_path / "a.h5")
    assert read(tmp_path / "a.h5", embedding="test/E").labels.tolist() == Y[:9]


def test_a_partitioned_folder_gives_its_keys_as_columns(tmp_path):
    lists(X, Y).to_parquet(tmp_path / "table", partition_cols=["label"])
    events = read(tmp_path / "table")
    assert dict(zip(events.embeddings[:, 0], events.labels, strict=True)) == dict(
        zip(X[:, 0], Y, strict=True)
    )


@pytest.mark.parametrize(
    "name", ["records.jsonl", "records.jsonl.gz", "floats.avro", "lists.parquet", "wide.csv"]
)
def test_parts_without_rows_are_passed_over(name, tmp_path):
    WRITERS[name](tmp_path / f"0-{name}", X[:0], [])
    assert "no rows" in refusal(tmp_path)
    WRITERS[name](tmp_path / f"1-{name}", X, Y)
    assert_array_equal(read(tmp_path).embeddings, X)


def test_a_part_of_no_bytes_is_sound_only_as_text(tmp_path):
    for name, folder in [("wide.csv", tmp_path / "text"), ("wide.parquet", tmp_path / "binary")]:
        folder.mkdir()
        (folder / f"0-{name}").touch()
        WRITERS[name](folder / f"1-{name}", X, Y)
    assert_array_equal(read(tmp_path / "text").embeddings, X)
    assert "0-wide.parquet: The file is empty" in refusal(tmp_path / "binary")


@pytest.mark.parametrize("value", [0.5, np.nan])
def test_a_json_field_may_first_come_late(value, tmp_path):
    write_jsonl(
        tmp_path / "a.jsonl", [{"embedding": [0.5, 1.5]}] * 1000 + [{"embedding": [value, 1.5], "label": "a"}]
    )
    assert read(tmp_path / "a.jsonl").labels.tolist() == [None] * 1000 + ["a"]


def test_true_and_one_are_two_labels_as_in_events(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", records(X[:4], [True, 1, 0, False]))
    assert read(tmp_path / "a.jsonl").labels.tolist() == ["True", "1", "0", "False"]


def test_parts_must_agree(tmp_path):
    wide(X, Y).to_parquet(tmp_path / "1.parquet")
    wide(X[:, :4], Y).to_parquet(tmp_path / "2.parquet")
    assert "2.parquet: This part lacks 'e4'" in refusal(tmp_path)
    np.save(tmp_path / "3.npy", X)
    assert "one known format" in refusal(tmp_path)


def test_avro_of_our_own_events(tmp_path):
    rows = [
        {
            "model": "m",
            "timestamp": 1_700_000_000_000 + n,
            "id": str(n),
            "label": Y[n],
            "embedding": X[n].tolist(),
        }
        for n in range(50)
    ]
    with (tmp_path / "a.avro").open("wb") as stream:
        fastavro.writer(stream, json.loads(schema_text("event")), rows, sync_interval=200)
    events = read(tmp_path / "a.avro")
    assert_array_equal(events.embeddings, X)
    assert events.times.tolist() == [row["timestamp"] for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_avro_shortcut_equals_the_general_reader(seed, tmp_path):
    rng = np.random.default_rng(seed)
    doubles = {"type": "array", "items": "double"}
    inner = {"type": "record", "name": "Inner", "fields": [{"name": "scores", "type": [doubles, "null"]}]}
    fields = [
        ("embedding", ["null", FLOATS]),
        ("inner", ["null", inner]),
        ("label", "string"),
        ("other", FLOATS),
    ]

    def numbers(usual):
        return rng.standard_normal(usual if rng.random() < 0.9 else rng.integers(5)).tolist()

    def maybe(value):
        return value if rng.random() < 0.9 else None

    rows = [
        {
            "embedding": maybe(rng.standard_normal(3).tolist()),
            "inner": maybe({"scores": maybe(numbers(2))}),
            "label": "x" * rng.integers(1, 9),
            "other": numbers(4),
        }
        for _ in range(80)
    ]
    path = tmp_path / "a.avro"
    write_avro(path, dict(fields[index] for index in rng.permutation(4)), rows, sync_interval=150)

    general = list(fastavro.reader(io.BytesIO(path.read_bytes())))
    events = read(path)
    assert_array_equal(events.embeddings, [row["embedding"] or [np.nan] * 3 for row in general])
    assert events.labels.tolist() == [row["label"] for row in general]


def test_a_table_column_has_one_type_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    (tmp_path / "a.csv").write_text("age,zip\n" + "31,01\n" * 60 + ",SW1\n")
    columns = read_table(tmp_path / "a.csv")
    assert_array_equal(columns["age"], [31] * 60 + [np.nan])
    assert columns["zip"].tolist() == ["01"] * 60 + ["SW1"]
