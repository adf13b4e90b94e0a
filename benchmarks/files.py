"""Reading each file format against what a user would write and a floor, on one file in the page cache."""

import json
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fastavro
import h5py
import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.harness import OURS, Result, compare, timed
from driftgauge.formats.files import Columns, read_events
from tests.support.files import WRITERS

ROWS = 20_000
DIMENSION = 768
CHUNK = 2_500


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


def checksum(path: Path) -> None:
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(2**20):
            zlib.crc32(block)


def inflate(path: Path) -> None:
    with zipfile.ZipFile(path) as archive, archive.open("embeddings.npy") as stream:
        while stream.read(2**20):
            pass


def slice_datasets(path: Path) -> None:
    with h5py.File(path) as file:
        for dataset in (file["E"], file["Y_predicted"]):
            deque((dataset[first : first + CHUNK] for first in range(0, ROWS, CHUNK)), 0)


def decode_lists(path: Path) -> None:
    deque(pq.ParquetFile(path).iter_batches(CHUNK, use_threads=False), 0)


def decode_columns(path: Path) -> None:
    file = pq.ParquetFile(path)
    names = file.schema_arrow.names
    for first in range(0, len(names), 100):
        file.read(names[first : first + 100], use_threads=False)


def parse_cells(path: Path) -> None:
    types = pa.csv.ConvertOptions(column_types={f"e{index}": pa.float64() for index in range(DIMENSION)})
    deque(pa.csv.open_csv(path, pa.csv.ReadOptions(use_threads=False, block_size=2**24), None, types), 0)


def parse_lists(path: Path) -> None:
    with path.open("rb", buffering=2**20) as lines:
        for line in lines:
            if b"[" in line:
                msgspec.json.decode(line[line.index(b"[") : line.rindex(b"]") + 1])


# The libraries' own work, with no matrix built and no label looked at.
FLOORS: dict[str, tuple[str, Callable[[Path], None]]] = {
    "plain.npz": ("one copy and the zip's checksum", checksum),
    "compressed.npz": ("zlib", inflate),
    "driftlens.hdf5": ("h5py's slices", slice_datasets),
    "lists.parquet": ("Arrow's decoding", decode_lists),
    "wide.parquet": ("Arrow's decoding", decode_columns),
    "records.jsonl": ("msgspec's parsing", parse_lists),
    "wide.csv": ("Arrow's parsing", parse_cells),
    "cells.csv": ("msgspec's parsing", parse_lists),
}


def measure(bootstrap: str) -> list[Result]:
    """Files need no broker."""
    pa.set_cpu_count(1)
    return [_compare(name, *peer) for name, peer in PEERS.items()]


def _compare(name: str, peer: str, read: Callable[[Path], tuple[Any, Any]]) -> Result:
    rng = np.random.default_rng(0)
    embeddings = rng.standard_normal((ROWS, DIMENSION), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        WRITERS[name](path, embeddings, rng.choice(["world", "sports", "business"], ROWS).tolist())
        found = np.concatenate([events.embeddings for events in read_events(path, Columns())])
        np.testing.assert_array_equal(found, read(path)[0])
        jobs = {OURS: lambda: sum(map(len, read_events(path, Columns()))), peer: partial(read, path)}
        if name in FLOORS:
            floor, least = FLOORS[name]
            jobs[f"floor: {floor}"] = partial(least, path)
        return compare(
            f"Reading {name}", "row", {who: partial(timed, job, ROWS) for who, job in jobs.items()}
        )
