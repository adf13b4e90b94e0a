"""A stream of records as a table, for JSON Lines and Avro. Nested fields have dotted names."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from driftgauge.formats.files.table import Chunk, Column, Table, chunk_rows, objects
from driftgauge.formats.wire.values import packed

Record: TypeAlias = dict[str, Any]

SAMPLE_RECORDS = 200
"""A vector or a nested record may be null in some records, so this many are looked at."""


def record_table(records: Callable[[], Iterator[Record]], sample: Iterable[Record]) -> Table:
    """The columns are the fields of `sample`."""
    widths: dict[str, int] = {}
    for record in sample:
        for name, value in _flat(record).items():
            widths[name] = max(widths.get(name, 0), _room(value))

    def read(names: Sequence[str], verbatim: Collection[str]) -> Iterator[Chunk]:
        stream = map(_flat, records()) if any("." in name for name in names) else records()
        for name in names:
            if widths.get(name) and name not in verbatim:
                stream = map(partial(_with_floats, name), stream)
        size = chunk_rows(sum(widths.values()) + len(widths))
        while rows := list(islice(stream, size)):
            yield {name: _column([row.get(name) for row in rows], name in verbatim) for name in names}

    return Table(list(widths), [name for name, width in widths.items() if width], None, read)


def _room(value: object) -> int:
    """A vector's size in a chunk's values. A number takes eight times the room in a Python list."""
    return 8 * len(value) if isinstance(value, list) else len(value) if isinstance(value, np.ndarray) else 0


def _with_floats(name: str, record: Record) -> Record:
    """Packing a list right after it was parsed keeps its numbers' objects in the processor's cache."""
    if isinstance(cell := record.get(name), list) and (floats := packed(cell)) is not None:
        record[name] = floats
    return record


def _flat(record: Record, prefix: str = "") -> Record:
    flat = {}
    for name, value in record.items():
        flat.update(_flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value})
    return flat


def _column(cells: list[Any], verbatim: bool) -> Column:
    if not verbatim and set(map(type, cells)) <= {int, float, type(None)}:
        return np.array(cells, np.float64)
    return objects(cells)
