"""Reads a drift record without its long tail of labels, which at 1,000 labels is nearly all of the work."""

import io
from functools import cache
from typing import Any

import fastavro
import msgspec
from fastavro.types import Schema

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.avro import codec
from driftgauge.monitoring.history import KEPT_LABELS
from driftgauge.windows.record import DriftRecord


def read_head(message: bytes) -> DriftRecord:
    """The record with its first KEPT_LABELS labels. Raises DriftgaugeError for any other message."""
    header = codec("drift-record").header
    if not message.startswith(header):
        raise DriftgaugeError("The message is not a drift record.")
    head, label = _schemas()
    stream = io.BytesIO(message)
    stream.seek(len(header))
    try:
        datum: Any = fastavro.schemaless_reader(stream, head)
        count = min(datum["labels"], KEPT_LABELS)
        datum["labels"] = [fastavro.schemaless_reader(stream, label) for _ in range(count)]
        return msgspec.convert(datum, DriftRecord)
    except (EOFError, IndexError, ValueError, OverflowError, msgspec.ValidationError) as error:
        raise DriftgaugeError(f"The message is a damaged drift record: {error}") from error


@cache
def _schemas() -> tuple[Schema, Schema]:
    """`labels` is the last field, and an Avro array is its length followed by its items."""
    whole: Any = codec("drift-record").schema
    *fields, labels = whole["fields"]
    head = {"type": "record", "name": "Head", "fields": [*fields, {"name": "labels", "type": "long"}]}
    return fastavro.parse_schema(head), fastavro.parse_schema(labels["type"]["items"])
