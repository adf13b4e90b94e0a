"""The peak memory of `fit`, in a process of its own. Each test prints its figure."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from driftgauge import Producer
from tests.support.streams import draw
from tools.rig import Rig

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

GB = 10**9
PART = 10_000
# A child's peak starts at its parent's size, so a small process stands between pytest and the command.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


@pytest.fixture
def folder():
    """pytest keeps its own folders, and these hold gigabytes."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def parts(rows, dimension, labels):
    return (draw(PART, seed, dimension, labels) for seed in range(rows // PART))


def list_column(embeddings, labels):
    offsets = np.arange(len(labels) + 1, dtype=np.int32) * embeddings.shape[1]
    return pa.table({"embedding": pa.ListArray.from_arrays(offsets, embeddings.ravel()), "label": labels})


def column_per_dimension(embeddings, labels):
    return pa.table(
        {f"e{index}": column for index, column in enumerate(embeddings.T.copy())} | {"label": labels}
    )


def peak_of_fit(source, folder, rows, dimension, labels):
    command = [sys.executable, "-m", "driftgauge", "fit", source, "--model", "m", "--store", folder / "store"]
    output = subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True)
    assert f"{rows:,} events, {dimension:,} dimensions, 150 components, {labels:,} labels" in output
    peak = int(output.split()[-1])
    print(f"\nfit on {rows:,} x {dimension:,} with {labels:,} labels from {source}: {peak / GB:.2f} GB")
    return peak


@pytest.mark.parametrize("table", [list_column, column_per_dimension])
def test_half_a_million_rows_of_parquet_fit_in_1_gb(table, folder):
    shape, path = (500_000, 768, 10), folder / f"{table.__name__}.parquet"
    # One row group, as pandas writes it, is the hardest case.
    pq.write_table(pa.concat_tables(table(*part) for part in parts(*shape)), path, row_group_size=shape[0])
    assert peak_of_fit(path, folder, *shape) < GB


def test_half_a_million_events_of_a_topic_fit_in_1_gb(bootstrap, folder):
    shape = (500_000, 768, 10)
    with Rig(bootstrap, folder, partitions=6) as rig:
        with Producer("m", bootstrap, rig.settings.topic, spread=True, when_full="wait") as producer:
            for part in parts(*shape):
                producer.send_batch(*part)
        assert peak_of_fit(rig.url, folder, *shape) < GB


# Enough rows that every label needs its whole scatter matrix.
@pytest.mark.parametrize("shape", [(60_000, 4608, 10), (1_200_000, 768, 1000)], ids=["wide", "many labels"])
def test_wide_embeddings_and_many_labels_fit_in_4_gb(shape, folder):
    (folder / "parts").mkdir()
    for number, part in enumerate(parts(*shape)):
        pq.write_table(list_column(*part), folder / "parts" / f"{number}.parquet", use_dictionary=False)
    assert peak_of_fit(folder / "parts", folder, *shape) < 4 * GB
