"""Our Avro schemas, and single-object framing: a marker, the schema's fingerprint, then the datum."""

import io
import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

import fastavro
import msgspec
from fastavro.schema import fingerprint, to_parsing_canonical_form
from fastavro.types import Schema

from driftgauge.errors import DriftgaugeError

T = TypeVar("T")

MARKER = b"\xc3\x01"


def single_object_header(schema: Schema) -> bytes:
    return MARKER + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


def schema_text(name: str) -> str:
    return (files("driftgauge") / "schemas" / f"{name}.avsc").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Codec:
    """Writes and reads dataclasses whose fields are those of one schema."""

    name: str
    schema: Schema
    header: bytes

    def encode(self, value: object) -> bytes:
        buffer = io.BytesIO()
        buffer.write(self.header)
        datum = msgspec.to_builtins(value, builtin_types=(bytes,))
        fastavro.schemaless_writer(buffer, self.schema, datum)
        return buffer.getvalue()

    def decode(self, message: bytes, kind: type[T]) -> T:
        if not message.startswith(self.header):
            raise DriftgaugeError(
                f"The message is not a {self.name} that this release knows. Check the topic, or upgrade."
            )
        try:
            datum = fastavro.schemaless_reader(io.BytesIO(message[len(self.header) :]), self.schema)
            return msgspec.convert(datum, kind)
        except (EOFError, IndexError, ValueError, msgspec.ValidationError) as error:
            raise DriftgaugeError(f"The message is a damaged {self.name}: {error}") from error


@cache
def codec(name: str) -> Codec:
    """The codec of schemas/NAME.avsc. Timestamps stay plain milliseconds, which is faster and total."""
    schema = json.loads(schema_text(name), object_hook=_without_logical_type)
    return Codec(name, fastavro.parse_schema(schema), single_object_header(schema))


def _without_logical_type(node: dict[str, Any]) -> Any:
    return node["type"] if "logicalType" in node else node
