"""Parquet, read a few pages at a time however large its row groups are."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from driftgauge.formats.files.arrow import is_list, to_numpy
from driftgauge.formats.files.table import Chunk, Table, chunk_rows


def open_file(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        fields = [leaf for field in file.schema_arrow for leaf in _leaves(field)]
        rows = file.metadata.num_rows

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        with pq.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            size = chunk_rows(_width(file, names))
            for batch in file.iter_batches(size, columns=names, use_threads=False):
                yield _chunk(batch)

    vectors = [field.name for field in fields if is_list(field.type)]
    return Table([field.name for field in fields], vectors, rows, read)


def _leaves(field: pa.Field) -> list[pa.Field]:
    """A struct's fields are columns with dotted names."""
    return (
        [leaf for part in field.flatten() for leaf in _leaves(part)]
        if pa.types.is_struct(field.type)
        else [field]
    )


def _width(file: pq.ParquetFile, names: Sequence[str]) -> int:
    """Values per row. Only a row group's counts tell how long its lists are."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    group = next((group for group in groups if group.num_rows), None)
    if group is None:
        return len(names)
    longest = max(group.column(index).num_values for index in range(group.num_columns))
    return int(len(names) + longest // group.num_rows)


def _chunk(batch: pa.RecordBatch) -> Chunk:
    chunk = {}
    pending = list(zip(batch.schema, batch.columns, strict=True))
    for field, array in pending:
        if pa.types.is_struct(field.type):
            pending.extend(zip(field.flatten(), array.flatten(), strict=True))
        else:
            chunk[field.name] = to_numpy(array)
    return chunk
