"""Avro container files.

An array of floats in one block is its length, raw floats and a zero. Where all records have the first one's
length, fastavro can read those bytes as a `fixed` and parse no float. Other blocks take its general reader.
"""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import fastavro
import numpy as np

from driftgauge.formats.files.records import SAMPLE_RECORDS, Record, record_table
from driftgauge.formats.files.table import Table

_ITEMS: dict[str, np.dtype[Any]] = {"float": np.dtype("<f4"), "double": np.dtype("<f8")}


def open_file(path: Path) -> Table:
    return record_table(partial(_records, path), islice(_records(path), SAMPLE_RECORDS))


def _records(path: Path) -> Iterator[Record]:
    with path.open("rb") as stream:
        blocks: Any = fastavro.block_reader(stream)
        shortcut = None
        for block in blocks:
            if shortcut and (records := shortcut.read(block.bytes_.getvalue(), block.num_records)):
                yield from records
                continue
            for record in block:
                shortcut = shortcut or _Shortcut(json.loads(blocks.metadata["avro.schema"]), record)
                yield record


@dataclass(frozen=True)
class _RawArray:
    path: tuple[str, ...]
    item: np.dtype[Any]
    length: int
    prefix: bytes

    def restore(self, record: Record) -> None:
        for name in self.path[:-1]:
            record = record[name]
        raw = record[self.path[-1]]
        if raw is not None:
            if not raw.startswith(self.prefix) or raw[-1]:
                raise ValueError("the array has another length or several blocks")
            record[self.path[-1]] = np.frombuffer(raw, self.item, self.length, len(self.prefix))


class _Shortcut:
    def __init__(self, schema: Any, sample: Record) -> None:
        self._arrays: list[_RawArray] = []
        self._schema = fastavro.parse_schema(self._derive(schema, sample, ()))

    def read(self, data: bytes, count: int) -> list[Record] | None:
        """One block's records, or None where they do not fit the sample."""
        stream = io.BytesIO(data)
        with suppress(Exception):  # Bytes that are read out of step can fail in any way.
            records: list[Any] = []
            for _ in range(count):
                records.append(fastavro.schemaless_reader(stream, self._schema))
                for array in self._arrays:
                    array.restore(records[-1])
            if stream.tell() == len(data):
                return records
        return None

    def _derive(self, schema: Any, sample: Any, path: tuple[str, ...]) -> Any:
        if isinstance(schema, list) and len(schema) == 2 and "null" in schema:
            return [self._derive(branch, sample, path) for branch in schema]
        kind = schema["type"] if isinstance(schema, dict) else None
        if kind == "record" and sample:
            fields = [
                {
                    "name": field["name"],
                    "type": self._derive(field["type"], sample[field["name"]], (*path, field["name"])),
                }
                for field in schema["fields"]
            ]
            return schema | {"fields": fields}
        if kind == "array" and sample and schema["items"] in tuple(_ITEMS):
            prefix = io.BytesIO()
            fastavro.schemaless_writer(prefix, "long", len(sample))
            array = _RawArray(path, _ITEMS[schema["items"]], len(sample), prefix.getvalue())
            self._arrays.append(array)
            size = len(array.prefix) + array.length * array.item.itemsize + 1
            return {"type": "fixed", "name": f"driftgauge.Raw{len(self._arrays)}", "size": size}
        return schema
