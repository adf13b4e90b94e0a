"""Parquet, read a few pages at a time however large its row groups are."""

from collections.abc import Collection, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driftgauge.formats.files.arrow import is_list, to_numpy
from driftgauge.formats.files.table import CHUNK_VALUES, Chunk, Table, chunk_rows

_OPEN_COLUMNS = 64
"""Each column that Arrow streams holds a page and a dictionary, about 2 MB. More than this many are spooled."""
_HELD_VALUES = 2**24
"""A row group with more numbers than this, 128 MB as doubles, waits in a temporary file."""


def open_file(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        fields = [leaf for field in file.schema_arrow for leaf in _leaves(field)]
        rows = file.metadata.num_rows

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        with pq.ParquetFile(path, buffer_size=2**16, pre_buffer=False) as file:
            size = chunk_rows(_width(file, names))
            if len(names) <= _OPEN_COLUMNS:
                yield from map(_chunk, file.iter_batches(size, columns=names, use_threads=False))
                return
            for group in range(file.num_row_groups):
                yield from _spooled(file, group, names, size)

    vectors = [field.name for field in fields if is_list(field.type)]
    return Table([field.name for field in fields], vectors, rows, read)


def _spooled(file: pq.ParquetFile, group: int, names: Sequence[str], size: int) -> Iterator[Chunk]:
    """Decode a row group a few columns at a time, then hand it out by rows."""
    rows = file.metadata.row_group(group).num_rows
    is_large = rows * len(names) > _HELD_VALUES
    kept: Chunk = {}
    places: dict[str, tuple[int, np.dtype[Any]]] = {}
    with TemporaryFile() if is_large else BytesIO() as spool:
        step = max(CHUNK_VALUES // max(rows, 1), 1)
        for first in range(0, len(names), step):
            band = file.read_row_group(group, names[first : first + step], use_threads=False)
            for batch in band.combine_chunks().to_batches():
                for name, column in _chunk(batch).items():
                    if is_large and column.dtype.kind in "fiu" and column.ndim == 1:
                        places[name] = spool.tell(), column.dtype
                        spool.write(column.data)
                    else:
                        kept[name] = column
        for first in range(0, rows, size):
            chunk = {name: column[first : first + size] for name, column in kept.items()}
            for name, (start, kind) in places.items():
                spool.seek(start + first * kind.itemsize)
                chunk[name] = np.frombuffer(spool.read(min(size, rows - first) * kind.itemsize), kind)
            yield chunk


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
