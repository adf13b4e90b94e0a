"""Time reading each file format against what a user would write, on the same file in the page cache.

Run: python -m benchmarks.files [--rows N] [--dimension D] [--json FILE]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fastavro
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa

from driftgauge.formats.files import Columns, read_events
from tests.support.files import WRITERS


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


def ours(path: Path) -> int:
    return sum(map(len, read_events(path, Columns())))


def cpu_seconds(job: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return statistics.median(once() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--dimension", type=int, default=768)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()

    pa.set_cpu_count(1)
    rng = np.random.default_rng(0)
    embeddings = rng.standard_normal((options.rows, options.dimension), np.float32)
    labels = rng.choice(["world", "sports", "business"], options.rows).tolist()
    results = []
    print(f"{'file':16}{'peer':10}{'peer µs/row':>12}{'ours µs/row':>13}{'ratio':>7}")
    for name in options.only:
        peer, read = PEERS[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            WRITERS[name](path, embeddings, labels)
            found = np.concatenate([events.embeddings for events in read_events(path, Columns())])
            np.testing.assert_array_equal(found, read(path)[0])
            theirs, own = (
                cpu_seconds(partial(job, path), options.repeats) / options.rows * 1e6 for job in (read, ours)
            )
        print(f"{name:16}{peer:10}{theirs:12.1f}{own:13.1f}{theirs / own:7.1f}", flush=True)
        results.append({"file": name, "peer": peer, "peer_us": theirs, "ours_us": own, "ratio": theirs / own})
    if options.json:
        options.json.write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
