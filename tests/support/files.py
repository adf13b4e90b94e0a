"""Embeddings and labels in every file format, written as each format's users write them."""

import gzip
import json

import fastavro
import h5py
import numpy as np
import pandas as pd
import pytest

from driftgauge.errors import DriftgaugeError
from driftgauge.events import Events
from driftgauge.formats.files import Columns, read_events
from tests.support.messages import FLOATS


def wide(embeddings, labels):
    return pd.concat([pd.DataFrame(embeddings).add_prefix("e"), pd.DataFrame({"label": labels})], axis=1)


def lists(embeddings, labels):
    return pd.DataFrame({"embedding": list(embeddings), "label": labels})


def records(embeddings, labels):
    return (
        {"embedding": row.tolist(), "label": label} for row, label in zip(embeddings, labels, strict=True)
    )


def write_avro(path, fields, rows, **options):
    fields = [{"name": name, "type": kind} for name, kind in fields.items()]
    with path.open("wb") as stream:
        fastavro.writer(stream, {"type": "record", "name": "Row", "fields": fields}, rows, **options)


def write_jsonl(path, rows):
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as stream:
        stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _hdf5(path, embeddings, labels):
    with h5py.File(path, "w") as file:
        file["E"], file["Y_predicted"], file["Y_original"] = embeddings, labels, np.zeros(len(labels))


def _parts(path, embeddings, labels):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for number, rows in enumerate(np.array_split(np.arange(len(labels)), 12)):
        lists(embeddings, labels).iloc[rows].to_parquet(path / f"part-{number}.parquet")


_LABEL = ["null", "string", "long", "double"]

WRITERS = {
    "plain.npz": lambda path, x, y: np.savez(path, embeddings=x, labels=y),
    "compressed.npz": lambda path, x, y: np.savez_compressed(path, embeddings=x, labels=y),
    "by-column.npz": lambda path, x, y: np.savez_compressed(path, X=np.asfortranarray(x, ">f8"), y_pred=y),
    "driftlens.hdf5": _hdf5,
    "lists.parquet": lambda path, x, y: lists(x, y).to_parquet(path),
    "wide.parquet": lambda path, x, y: wide(x, y).to_parquet(path),
    "parts": _parts,
    "floats.avro": lambda path, x, y: write_avro(path, {"embedding": FLOATS, "label": _LABEL}, records(x, y)),
    "doubles.avro": lambda path, x, y: write_avro(
        path,
        {"label": _LABEL, "embedding": ["null", {"type": "array", "items": "double"}]},
        records(x, y),
        codec="deflate",
        sync_interval=500,
    ),
    "records.jsonl": lambda path, x, y: write_jsonl(path, records(x, y)),
    "records.jsonl.gz": lambda path, x, y: write_jsonl(path, records(x, y)),
    "wide.csv": lambda path, x, y: wide(x, y).to_csv(path, index=False),
    "wide.tsv.gz": lambda path, x, y: wide(x, y).to_csv(path, sep="\t"),
    "cells.csv": lambda path, x, y: pd.DataFrame(records(x, y)).to_csv(path, index=False),
}


def sample(rows=50, dimension=5):
    labels = ["猫", "dog, big", "Ελλάδα", "01", "NA"]
    embeddings = np.random.default_rng(0).standard_normal((rows, dimension), np.float32)
    return embeddings, [labels[row % len(labels)] for row in range(rows)]


def read(path, model_name=None, **columns):
    return Events.join(list(read_events(path, Columns(**columns), model_name)))


def refusal(path, model_name=None, **columns):
    """The message for a file that cannot be read. It names the file, once."""
    with pytest.raises(DriftgaugeError) as caught:
        read(path, model_name, **columns)
    assert str(caught.value).count(str(path)) == 1
    return str(caught.value)
