"""Our Avro schemas, and single-object framing: a marker, the schema's fingerprint, then the datum."""

import io
import json
from functools import cache, lru_cache
from importlib.resources import files
from operator import attrgetter
from typing import Any, TypeVar

import fastavro
import msgspec
from fastavro.schema import fingerprint, to_parsing_canonical_form
from fastavro.types import Schema

from driftgauge.errors import DriftgaugeError

T = TypeVar("T")

MARKER = b"\xc3\x01"
DAMAGE = (EOFError, IndexError, ValueError, OverflowError, msgspec.ValidationError)
"""What reading a damaged datum raises."""
_KEPT_ENTRIES = 2**14


def single_object_header(schema: Schema) -> bytes:
    return MARKER + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


def schema_text(name: str) -> str:
    return (files("driftgauge") / "schemas" / f"{name}.avsc").read_text(encoding="utf-8")


class Codec:
    """Writes and reads dataclasses whose fields are those of one schema."""

    def __init__(self, name: str, schema: dict[str, Any]) -> None:
        self.name = name
        self.schema = fastavro.parse_schema(schema)
        self.header = single_object_header(schema)

    def encode(self, value: object) -> bytes:
        return _datum(self.schema, vars(value), self.header)

    def decode(self, message: bytes, kind: type[T]) -> T:
        if not message.startswith(self.header):
            raise DriftgaugeError(
                f"The message is not a {self.name} that this release knows. Check the topic, or upgrade."
            )
        try:
            datum = fastavro.schemaless_reader(io.BytesIO(message[len(self.header) :]), self.schema)
            return msgspec.convert(datum, kind)
        except DAMAGE as error:
            raise DriftgaugeError(f"The message is a damaged {self.name}: {error}") from error


class ListingCodec(Codec):
    """For a schema that ends in an array of records. Such a datum is its head, the entries, and a zero.

    fastavro takes microseconds over each entry, so recent entries' bytes are kept. Where a model has many
    labels, most have only a few events in a window, and the same entries come again and again.
    """

    def __init__(self, name: str, schema: dict[str, Any]) -> None:
        super().__init__(name, schema)
        *fields, last = schema["fields"]
        self.head = fastavro.parse_schema(schema | {"fields": [*fields, last | {"type": "long"}]})
        """The schema with the array's length in place of the array."""
        self.entry_types = {field["name"]: field["type"] for field in last["type"]["items"]["fields"]}
        self._array = last["name"]
        self._entry = fastavro.parse_schema(last["type"]["items"])
        self._values = attrgetter(*self.entry_types)
        self._encode_once = lru_cache(_KEPT_ENTRIES)(self._encode_entry)

    def encode(self, value: object) -> bytes:
        entries = getattr(value, self._array)
        head = _datum(self.head, vars(value) | {self._array: len(entries)}, self.header)
        if not entries:  # A length of zero is the array's end.
            return head
        return b"".join([head, *map(self._encode_once, map(self._values, entries)), b"\0"])

    def _encode_entry(self, values: tuple[object, ...]) -> bytes:
        return _datum(self._entry, dict(zip(self.entry_types, values, strict=True)))


@cache
def codec(name: str) -> Codec:
    """The codec of schemas/NAME.avsc. Timestamps stay plain milliseconds, which is faster and total."""
    schema = json.loads(schema_text(name), object_hook=_without_logical_type)
    match schema["fields"][-1]["type"]:
        case {"type": "array", "items": {"type": "record"}}:
            return ListingCodec(name, schema)
    return Codec(name, schema)


def _datum(schema: Schema, fields: dict[str, object], header: bytes = b"") -> bytes:
    buffer = io.BytesIO()
    buffer.write(header)
    fastavro.schemaless_writer(buffer, schema, fields)
    return buffer.getvalue()


def _without_logical_type(node: dict[str, Any]) -> Any:
    return node["type"] if "logicalType" in node else node
