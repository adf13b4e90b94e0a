"""A writer's Avro schema, prepared for reading."""

import io
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import fastavro

from driftgauge.formats.wire.fields import Fields, Role
from driftgauge.formats.wire.times import NANOSECONDS
from driftgauge.formats.wire.values import Refusal

OWN_NAME = "driftgauge.v1.Event"
MAX_TYPES = 10_000
MAX_DEPTH = 50

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SchemaText:
    """A schema as a registry keeps it. Each of `references` comes after those that it uses."""

    text: str
    kind: str = "AVRO"
    references: tuple[str, ...] = ()


@dataclass(frozen=True)
class Node:
    """One type, with names resolved. `children` are a record's fields, a union's branches, or the items."""

    kind: str
    children: tuple["Node", ...] = ()
    names: tuple[str, ...] = ()
    """A record's field names, or an enum's symbols."""
    size: int = 0
    time_unit: int | None = None

    @property
    def is_empty(self) -> bool:
        """Whether a value takes no bytes."""
        if self.kind == "record":
            return all(child.is_empty for child in self.children)
        return self.kind == "null" or (self.kind == "fixed" and self.size == 0)

    def at(self, path: list[str]) -> Iterator["Node"]:
        """The types that a value at `path` may have."""
        if self.kind == "union":
            for branch in self.children:
                yield from branch.at(path)
        elif not path:
            yield self
        elif self.kind == "map":
            yield from self.children[0].at(path[1:])
        elif self.kind == "record" and path[0] in self.names:
            yield from self.children[self.names.index(path[0])].at(path[1:])


class WriterSchema:
    """Raises `Refusal` for a schema whose events cannot be read."""

    def __init__(self, source: SchemaText, fields: Fields) -> None:
        self._named: dict[str, Any] = {}
        self._types = 0
        try:
            for text in (*source.references, source.text):
                self._parsed = fastavro.parse_schema(json.loads(text, object_hook=_plain), self._named)
        except Exception as error:  # fastavro has no one class for a bad schema.
            raise Refusal(f"the schema is not valid Avro: {error!r:.200}") from None
        self.root = self._resolve(self._parsed, 0)
        is_ours = isinstance(self._parsed, dict) and self._parsed.get("name") == OWN_NAME
        self.fields = Fields() if is_ours else fields
        self._check_fields()
        self.time_unit = next((node.time_unit for node in self._types_of("time") if node.time_unit), None)

    def read(self, datum: bytes) -> object:
        """Decode with fastavro's general reader."""
        stream = io.BytesIO(datum)
        try:
            value = fastavro.schemaless_reader(stream, self._parsed, handle_unicode_errors="replace")
        except EOFError:
            raise Refusal("the message ends before its Avro record does") from None
        except (IndexError, ValueError, OverflowError) as error:
            raise Refusal(f"the message does not follow its Avro schema: {error!s:.200}") from None
        if extra := len(datum) - stream.tell():
            raise Refusal(f"{extra:,} bytes follow the end of the Avro record")
        return value

    def _types_of(self, role: Role) -> list[Node]:
        return list(self.root.at(self.fields.paths[role])) if role in self.fields.paths else []

    def _check_fields(self) -> None:
        for role, path in self.fields.paths.items():
            if self._types_of(role):
                continue
            detail = (
                f"the schema has no field {'.'.join(path)!r} (it has {', '.join(self.root.names):.300}): "
                f"set --{role}-field"
            )
            if role in ("embedding", "model"):
                raise Refusal(detail + (", or give one with --event-model" if role == "model" else ""))
            # An older version of a schema may lack an optional field, and its events are still good.
            if path != Fields().paths[role]:
                log.warning("Events are read without their %s, because %s.", role, detail)

    def _resolve(self, schema: Any, depth: int) -> Node:
        """The limits keep fastavro's reader from overflowing its stack or looping without reading."""
        self._types += 1
        if depth > MAX_DEPTH or self._types > MAX_TYPES:
            detail = f"the schema is recursive, nests over {MAX_DEPTH} deep or has over {MAX_TYPES:,} types"
            raise Refusal(detail, "limit")
        if isinstance(schema, str):
            return self._resolve(self._named[schema], depth) if schema in self._named else Node(schema)
        if isinstance(schema, list):
            return Node("union", tuple(self._resolve(branch, depth + 1) for branch in schema))
        kind = schema["type"]
        if kind in ("record", "error"):
            types = tuple(self._resolve(entry["type"], depth + 1) for entry in schema["fields"])
            return Node("record", types, tuple(entry["name"] for entry in schema["fields"]))
        if kind in ("array", "map"):
            items = self._resolve(schema["items" if kind == "array" else "values"], depth + 1)
            if kind == "array" and items.is_empty:
                raise Refusal("the schema has an array whose items take no bytes", "limit")
            return Node(kind, (items,))
        return Node(
            kind, (), tuple(schema.get("symbols", ())), schema.get("size", 0), schema.get("time_unit")
        )


def _plain(node: dict[str, Any]) -> dict[str, Any]:
    """Make fastavro give what the walk gives: numbers for times, and bytes for strings.

    Defaults play no part in reading, and fastavro refuses some that Java lets pass.
    """
    node.pop("default", None)
    _, _, unit = str(node.pop("logicalType", "")).partition("timestamp-")
    node["time_unit"] = NANOSECONDS.get(unit)
    for key in node.keys() & {"type", "items", "values"}:
        if isinstance(node[key], list):
            node[key] = ["bytes" if branch == "string" else branch for branch in node[key]]
        elif node[key] == "string":
            node[key] = "bytes"
    return node
