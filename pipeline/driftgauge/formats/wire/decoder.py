"""Kafka messages in, events and rejects out."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

import msgspec
import numpy as np

from driftgauge.arrays import Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Batch
from driftgauge.formats.avro import MARKER, codec, schema_text, single_object_header
from driftgauge.formats.wire.fields import Fields
from driftgauge.formats.wire.framing import (
    PREFIX_BYTES,
    SINGLE_OBJECT_BYTES,
    Envelope,
    SchemaId,
    schema_id_of,
)
from driftgauge.formats.wire.schema import SchemaText, WriterSchema
from driftgauge.formats.wire.table import Table
from driftgauge.formats.wire.values import Refusal
from driftgauge.formats.wire.walk import Walk
from driftgauge.limits import MAX_EVENT_BYTES

Lookup: TypeAlias = Callable[[SchemaId], SchemaText | None]
"""Gives None for an id that the registry does not know, and raises `Unavailable` when it cannot tell."""
Frame: TypeAlias = tuple[WriterSchema | bytes | Literal["json"], int]
"""A message's schema or its registry tag, and the number of bytes before the datum."""

_BOM = b"\xef\xbb\xbf"


class Decoder:
    """Reads our own events and JSON; with `registry`, Confluent framing; with `schema`, that Avro schema.

    `fields` apply to every schema but our own.
    """

    def __init__(
        self, fields: Fields | None = None, registry: Lookup | None = None, schema: str | None = None
    ) -> None:
        self._fields = fields or Fields()
        self._registry = registry
        self._prepare = lru_cache(maxsize=1_000)(self._prepare_schema)
        own = WriterSchema(SchemaText(schema_text("event")), self._fields)
        self._single_objects: dict[bytes, Frame] = {codec("event").header: (own, SINGLE_OBJECT_BYTES)}
        self._bare: WriterSchema | None = None
        if schema is not None:
            try:
                self._bare = WriterSchema(SchemaText(schema), self._fields)
            except Refusal as refusal:
                raise DriftgaugeError(f"Cannot use --event-schema: {refusal}.") from None
            self._single_objects[single_object_header(json.loads(schema))] = (self._bare, SINGLE_OBJECT_BYTES)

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
        frames: dict[Frame, list[int]] = defaultdict(list)
        for row, value in enumerate(values):
            if value is None:
                table.refuse(row, Refusal("the message is a tombstone: it has no value"))
            elif len(value) > MAX_EVENT_BYTES:
                detail = f"the message has {len(value):,} bytes, and the limit is {MAX_EVENT_BYTES:,}"
                table.refuse(row, Refusal(detail, "limit"))
            else:
                frame = self._single_objects.get(value[:SINGLE_OBJECT_BYTES])
                frames[frame or self._frame(value, envelope(row))].append(row)
        for (source, skip), rows in frames.items():
            schema = self._registered(source) if isinstance(source, bytes) else source
            messages = [values[row] or b"" for row in rows]
            if isinstance(schema, Refusal):
                for row in rows:
                    table.refuse(row, schema)
            else:
                self._read(schema, messages, skip, np.array(rows), table)
        return table.batch(offsets, partition, lambda row: envelope(row).time)

    def _frame(self, value: bytes, envelope: Envelope) -> Frame:
        # The header comes first, because a datum without a prefix can start with any byte.
        if envelope.headers and (tag := envelope.schema_tag()) is not None:
            return (self._bare, 0) if self._bare and not self._registry else (tag, 0)
        if value[:1] == b"\x00" and (self._registry or not self._bare):
            return value[:PREFIX_BYTES], PREFIX_BYTES
        return self._bare or "json", 0

    def _registered(self, tag: bytes) -> WriterSchema | Literal["json"] | Refusal:
        if self._registry is None:
            return Refusal("the message looks framed for a Schema Registry: set --registry to its URL")
        try:
            schema_id = schema_id_of(tag)
        except Refusal as refusal:
            return refusal
        source = self._registry(schema_id)
        return self._prepare(source) if source else Refusal(f"the registry knows no schema {schema_id}")

    def _prepare_schema(self, source: SchemaText) -> WriterSchema | Literal["json"] | Refusal:
        if source.kind == "JSON":
            return "json"
        if source.kind != "AVRO":
            return Refusal(f"the schema is {source.kind}, and only Avro and JSON can be read")
        try:
            return WriterSchema(source, self._fields)
        except Refusal as refusal:
            return refusal

    def _read(
        self,
        schema: WriterSchema | Literal["json"],
        messages: list[bytes],
        skip: int,
        rows: Ints,
        table: Table,
    ) -> None:
        if schema == "json":
            fields, unit, read, left = self._fields, None, _read_json, list(range(len(rows)))
        else:
            fields, unit, read = schema.fields, schema.time_unit, schema.read
            left = _walk(schema, messages, skip, rows, table)
        if fields.constant_model is not None:
            table.put_model(rows, fields.constant_model)
        for index in left:
            row = int(rows[index])
            try:
                table.put_event(row, fields.pick(read(messages[index][skip:])), unit)
            except Refusal as refusal:
                table.refuse(row, refusal)


def _walk(schema: WriterSchema, messages: list[bytes], skip: int, rows: Ints, table: Table) -> list[int]:
    """Put what the walk vouches for into the table, and give the positions of the other messages."""
    walk = Walk(schema, messages, skip)
    left: list[int] = np.flatnonzero(walk.doubted).tolist()
    for role, own, column in walk.values:
        sound = ~walk.doubted[own] if left else slice(None)
        table.put_column(role, rows[own[sound]], column[sound], schema.time_unit)
    for own, matrix in walk.vectors:
        sound = ~walk.doubted[own] if walk.doubted[own].any() else slice(None)
        table.put_vectors(rows[own[sound]], matrix[sound])
    return left


def _read_json(message: bytes) -> object:
    message = message.removeprefix(_BOM)
    if message.startswith(MARKER):
        raise Refusal("the message is Avro with an unknown fingerprint: give its schema with --event-schema")
    if not message.lstrip().startswith(b"{"):
        raise Refusal(
            "the message is neither framed Avro nor a JSON object: for bare Avro, set --event-schema"
        )
    try:
        return msgspec.json.decode(message)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(f"the message is not valid JSON: {error}") from None
