"""Kafka messages in, events and rejects out."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from driftgauge.arrays import Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch
from driftgauge.formats.avro import codec, schema_text, single_object_header
from driftgauge.formats.wire.cursor import Cursor
from driftgauge.formats.wire.fields import Fields
from driftgauge.formats.wire.framing import Envelope, SchemaId, registry_frames, schema_id_of
from driftgauge.formats.wire.schema import SchemaText, WriterSchema
from driftgauge.formats.wire.table import Table
from driftgauge.formats.wire.text import JsonReader
from driftgauge.formats.wire.values import Refusal
from driftgauge.formats.wire.walk import walk
from driftgauge.limits import MAX_EVENT_BYTES

Lookup: TypeAlias = Callable[[SchemaId], SchemaText | None]
"""Gives None for an id that the registry does not know, and raises `Unavailable` when it cannot tell."""
Reader: TypeAlias = WriterSchema | JsonReader

SHORTEST_WALK = 4
"""For fewer messages, the general reader is quicker."""


class Decoder:
    """Reads our own events and JSON; with `registry`, Confluent framing; with `schema`, that Avro schema.

    `fields` apply to every schema but our own.
    """

    def __init__(
        self, fields: Fields | None = None, registry: Lookup | None = None, schema: str | None = None
    ) -> None:
        self._fields = fields or Fields()
        self._registry = registry
        self._reader_of = lru_cache(maxsize=1_000)(self._make_reader)
        self._single_objects = {
            codec("event").header: WriterSchema(SchemaText(schema_text("event")), Fields())
        }
        self._unframed: Reader = JsonReader(self._fields)
        if schema is not None:
            try:
                self._unframed = WriterSchema(SchemaText(schema), self._fields)
            except Refusal as refusal:
                raise DriftgaugeError(f"Cannot use --event-schema: {refusal}.") from None
            self._single_objects[single_object_header(json.loads(schema))] = self._unframed

    def decode(
        self,
        values: Sequence[bytes | None],
        offsets: Ints,
        partition: int,
        envelope: Callable[[int], Envelope],
    ) -> Batch:
        """Turn each message into one event or one reject. `envelope(i)` is called only where it is needed.

        Bad bytes never raise. A registry that cannot answer raises `Unavailable`: call again later.
        """
        table = Table(len(values))
        messages = [value or b"" for value in values]
        sizes = np.fromiter(map(len, messages), np.int64, len(messages))
        for row in np.flatnonzero((sizes == 0) | (sizes > MAX_EVENT_BYTES)).tolist():
            table.refuse([row], _unfit(values[row]))
            messages[row], sizes[row] = b"", 0
        cursor = Cursor(messages, sizes)
        for reader, rows, skip in self._readers(cursor, np.flatnonzero(sizes), envelope):
            if isinstance(reader, Refusal):
                table.refuse(rows, reader)
                continue
            if reader.fields.constant_model is not None:
                table.put_model(rows, reader.fields.constant_model)
            if isinstance(reader, WriterSchema) and len(rows) >= SHORTEST_WALK:
                cursor.advance(rows, skip)
                rows = walk(reader, cursor, rows, table)
            for row in rows.tolist():
                try:
                    table.put_event(
                        row, reader.fields.pick(reader.read(messages[row][skip:])), reader.time_unit
                    )
                except Refusal as refusal:
                    table.refuse([row], refusal)
        return table.batch(offsets, partition, lambda row: envelope(row).time)

    def _readers(
        self, cursor: Cursor, rows: Ints, envelope: Callable[[int], Envelope]
    ) -> Iterator[tuple[Reader | Refusal, Ints, int]]:
        """Who reads which messages, and how many bytes of framing they start with."""
        for header, schema in self._single_objects.items():
            match = (cursor.peek(rows, len(header)) == np.void(header)) & (cursor.left(rows) >= len(header))
            yield schema, rows[match], len(header)
            rows = rows[~match]
        if not len(rows):
            return
        if self._registry is None and isinstance(self._unframed, WriterSchema):
            yield self._unframed, rows, 0
            return
        for frame in registry_frames(cursor, rows, envelope):
            yield self._unframed if frame.tag is None else self._registered(frame.tag), frame.rows, frame.skip

    def _registered(self, tag: bytes) -> Reader | Refusal:
        if self._registry is None:
            return Refusal("the message looks framed for a Schema Registry: set --registry to its URL")
        try:
            schema_id = schema_id_of(tag)
        except Refusal as refusal:
            return refusal.bare()
        source = self._registry(schema_id)
        return self._reader_of(source) if source else Refusal(f"the registry knows no schema {schema_id}")

    def _make_reader(self, source: SchemaText) -> Reader | Refusal:
        if source.kind == "JSON":
            return JsonReader(self._fields)
        if source.kind != "AVRO":
            return Refusal(f"the schema is {source.kind}, and only Avro and JSON can be read")
        try:
            return WriterSchema(source, self._fields)
        except Refusal as refusal:
            return refusal.bare()


def _unfit(value: bytes | None) -> Refusal:
    if not value:
        return Refusal(
            "the message is a tombstone: it has no value" if value is None else "the message is empty"
        )
    return Refusal(f"the message has {len(value):,} bytes, and the limit is {MAX_EVENT_BYTES:,}", "limit")
