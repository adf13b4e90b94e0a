"""How a message says which schema wrote it."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias
from uuid import UUID

from driftgauge.formats.wire.values import Refusal

SchemaId: TypeAlias = int | UUID

SCHEMA_HEADER = "__value_schema_id"
SINGLE_OBJECT_BYTES = 10
PREFIX_BYTES = 5


class Envelope(NamedTuple):
    """What Kafka holds beside a message's value. `time` is in milliseconds."""

    headers: Sequence[tuple[str, bytes | str | None]] | None
    time: int

    def schema_tag(self) -> bytes | None:
        """The last value of the registry's header."""
        for name, value in reversed(self.headers or ()):
            if name == SCHEMA_HEADER and isinstance(value, bytes):
                return value
        return None


def tag_of(schema_id: SchemaId) -> bytes:
    """Confluent's framing: a zero and a 4-byte id, or a one and a GUID."""
    return b"\x01" + schema_id.bytes if isinstance(schema_id, UUID) else b"\x00" + schema_id.to_bytes(4)


def schema_id_of(tag: bytes) -> SchemaId:
    if len(tag) == PREFIX_BYTES and tag[0] == 0:
        return int.from_bytes(tag[1:], signed=True)
    if len(tag) >= 17 and tag[0] == 1:  # Protobuf puts more after the GUID.
        return UUID(bytes=tag[1:17])
    raise Refusal("the message holds neither a whole schema id nor a GUID")
