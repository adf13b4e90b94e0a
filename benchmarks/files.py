"""Reading each file format against what a user would write, on the same file in the page cache."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fastavro
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.harness import OURS, Result, compare, timed
from driftgauge.formats.files import Columns, read_events
from tests.support.files import WRITERS

ROWS, TEXT_ROWS = 20_000, 3_000
DIMENSION = 768


def from_npz(path: Path) -> tuple[Any, Any]:
    with np.load(path) as arrays:
        return arrays["embeddings"], arrays["labels"]


def from_hdf5(path: Path) -> tuple[Any, Any]:
    with h5py.File(path) as file:
        return file["E"][:], file["Y_predicted"].asstr()[:]


def from_lists(frame: pd.DataFrame) -> tuple[Any, Any]:
    return np.stack(frame["embedding"]).astype(np.float32, copy=False), frame["label"].to_numpy()


def from_columns(frame: pd.DataFrame) -> tuple[Any, Any]:
    return np.ascontiguousarray(frame.drop(columns="label"), np.float32), frame["label"].to_numpy()


def from_records(path: Path, parse: Callable[[Any], Any]) -> tuple[Any, Any]:
    with path.open("rb") as stream:
        rows = [(np.array(row["embedding"], np.float32), row["label"]) for row in parse(stream)]
    return np.stack([vector for vector, _ in rows]), [label for _, label in rows]


PEERS: dict[str, tuple[str, Callable[[Path], tuple[Any, Any]]]] = {
    "plain.npz": ("np.load", from_npz),
    "compressed.npz": ("np.load", from_npz),
    "driftlens.hdf5": ("h5py", from_hdf5),
    "lists.parquet": ("pandas", lambda path: from_lists(pd.read_parquet(path))),
    "wide.parquet": ("pandas", lambda path: from_columns(pd.read_parquet(path))),
    "floats.avro": ("fastavro", partial(from_records, parse=fastavro.reader)),
    "records.jsonl": ("json", partial(from_records, parse=partial(map, json.loads))),
    "wide.csv": ("pandas", lambda path: from_columns(pd.read_csv(path))),
    "cells.csv": ("pandas", lambda path: from_lists(pd.read_csv(path, converters={"embedding": json.loads}))),
}


def measure(bootstrap: str) -> list[Result]:
    """Files need no broker."""
    pa.set_cpu_count(1)
    return [_compare(name, *peer) for name, peer in PEERS.items()]


def _compare(name: str, peer: str, read: Callable[[Path], tuple[Any, Any]]) -> Result:
    rows = TEXT_ROWS if name.endswith((".csv", ".jsonl")) else ROWS
    rng = np.random.default_rng(0)
    embeddings = rng.standard_normal((rows, DIMENSION), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        WRITERS[name](path, embeddings, rng.choice(["world", "sports", "business"], rows).tolist())
        found = np.concatenate([events.embeddings for events in read_events(path, Columns())])
        np.testing.assert_array_equal(found, read(path)[0])
        jobs = {OURS: lambda: sum(map(len, read_events(path, Columns()))), peer: partial(read, path)}
        return compare(
            f"Reading {name}", "row", {who: partial(timed, job, rows) for who, job in jobs.items()}
        )
