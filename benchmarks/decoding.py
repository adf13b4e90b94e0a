"""Our decoder against fastavro's reader and the json module, from messages to a float32 matrix."""

import io
import json
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import fastavro
import numpy as np

from benchmarks.harness import OURS, Result, compare, timed
from benchmarks.workload import foreign_schema
from driftgauge.formats.avro import schema_text, single_object_header
from driftgauge.formats.wire import Decoder, Envelope, SchemaText

MESSAGES = 2_000
NOW = 1_790_000_000_000
OWN = json.loads(schema_text("event"))
PREFIX = b"\0\0\0\0\1"


def measure(bootstrap: str) -> list[Result]:
    """Decoding needs no broker."""
    header = single_object_header(OWN)
    return [
        *(_avro(f"d = {size:,}", OWN, header, dimension=size) for size in (64, 384, 768, 1536, 4608)),
        _avro("200 models", OWN, header, models=200),
        _avro("1,000 labels", OWN, header, labels=1000),
        _avro("registry framing", OWN, PREFIX),
        _avro("a team's schema", foreign_schema("float"), PREFIX),
        _avro("a team's schema, nullable doubles", foreign_schema(["double", "null"]), PREFIX),
        _compare("JSON", [json.dumps(event).encode() for event in _events()], Decoder(), "json", json.loads),
    ]


def _events(dimension: int = 768, models: int = 1, labels: int = 3) -> list[dict[str, Any]]:
    random = np.random.default_rng(0)
    return [
        {
            "model": f"model-{random.integers(models)}",
            "timestamp": NOW + row,
            "id": str(uuid.uuid4()),
            "label": str(random.integers(labels)),
            "embedding": random.standard_normal(dimension, dtype=np.float32).tolist(),
            "tags": {"region": "eu", "client": "web"},
            "scores": [0.1, 0.2, 0.7],
        }
        for row in range(MESSAGES)
    ]


def _avro(name: str, schema: dict[str, Any], framing: bytes, **shape: int) -> Result:
    parsed, messages = fastavro.parse_schema(schema), []
    for event in _events(**shape):
        buffer = io.BytesIO()
        fastavro.schemaless_writer(buffer, parsed, event)
        messages.append(framing + buffer.getvalue())

    def read(message: bytes) -> Any:
        return fastavro.schemaless_reader(io.BytesIO(message[len(framing) :]), parsed)

    decoder = Decoder(registry={1: SchemaText(json.dumps(schema))}.get)
    return _compare(name, messages, decoder, "fastavro", read)


def _compare(
    name: str, messages: list[bytes], decoder: Decoder, peer: str, read: Callable[[bytes], Any]
) -> Result:
    offsets = np.arange(len(messages))

    def ours() -> None:
        assert not decoder.decode(messages, offsets, 0, lambda _: Envelope(None, NOW)).rejects

    def theirs() -> None:
        np.stack([np.array(read(message)["embedding"], np.float32) for message in messages])

    ours()
    contenders = {OURS: partial(timed, ours, MESSAGES), peer: partial(timed, theirs, MESSAGES)}
    return compare(f"Decoding, {name}", "event", contenders)
