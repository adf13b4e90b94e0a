"""How a message says which schema wrote it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias
from uuid import UUID

import numpy as np

from driftgauge.arrays import Ints
from driftgauge.formats.wire.cursor import Cursor, split
from driftgauge.formats.wire.values import Refusal

SchemaId: TypeAlias = int | UUID

SCHEMA_HEADER = "__value_schema_id"
PREFIX_BYTES = 5


class Envelope(NamedTuple):
    """What Kafka holds beside a message's value. `time` is in milliseconds."""

    headers: Sequence[tuple[str, bytes | str | None]] | None
    time: int


class Frame(NamedTuple):
    """Messages with one framing. `tag` names a registry's schema, and `skip` bytes precede the datum."""

    rows: Ints
    tag: bytes | None
    skip: int


def registry_frames(cursor: Cursor, rows: Ints, envelope: Callable[[int], Envelope]) -> Iterator[Frame]:
    """Sort messages by their registry's tag. The header wins, since a bare datum starts with any byte."""
    tagged: dict[bytes, list[int]] = defaultdict(list)
    for row in rows.tolist():
        if (headers := envelope(row).headers) and isinstance(tag := dict(headers).get(SCHEMA_HEADER), bytes):
            tagged[tag].append(row)
    for tag, own in tagged.items():
        yield Frame(np.array(own), tag, 0)
    if tagged:
        rows = np.setdiff1d(rows, np.concatenate(list(tagged.values())), assume_unique=True)
    prefixes = cursor.peek(rows, PREFIX_BYTES).view([("magic", "u1"), ("id", ">u4")])
    prefixed = (prefixes["magic"] == 0) & (cursor.left(rows) >= PREFIX_BYTES)
    for number, which in split(np.where(prefixed, prefixes["id"].astype(np.int64), -1)):
        yield Frame(rows[which], tag_of(number), PREFIX_BYTES) if number >= 0 else Frame(rows[which], None, 0)


def tag_of(schema_id: SchemaId) -> bytes:
    """Confluent's framing: a zero and a 4-byte id, or a one and a GUID."""
    return b"\x01" + schema_id.bytes if isinstance(schema_id, UUID) else b"\x00" + schema_id.to_bytes(4)


def schema_id_of(tag: bytes) -> SchemaId:
    # Protobuf puts more bytes after either.
    if len(tag) >= PREFIX_BYTES and tag[0] == 0:
        return int.from_bytes(tag[1:PREFIX_BYTES], signed=True)
    if len(tag) >= 17 and tag[0] == 1:
        return UUID(bytes=tag[1:17])
    raise Refusal(f"the header {SCHEMA_HEADER} holds neither a schema id nor a GUID")
