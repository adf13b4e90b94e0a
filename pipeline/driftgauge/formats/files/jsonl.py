"""JSON Lines: one object, or one bare vector, per line."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.records import Record, record_table
from driftgauge.formats.files.table import Table
from driftgauge.formats.files.text import open_text


def open_file(path: Path, encoding: str) -> Table:
    return record_table(partial(_records, path, encoding))


def _records(path: Path, encoding: str) -> Iterator[Record]:
    with open_text(path, encoding) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                yield _record(line)
            except ValueError as error:
                raise DriftgaugeError(
                    f"Line {number:,} is not one JSON object ({error}): {line[:60]!r}. "
                    "Write one per line, as pandas' to_json(orient='records', lines=True) does."
                ) from error


def _record(line: str) -> Record:
    try:
        value = msgspec.json.decode(line)
    except msgspec.DecodeError:
        value = json.loads(line)  # Python's own writer spells NaN, which strict JSON lacks.
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value[:1]):
        return {"vector": value}
    if not isinstance(value, dict):
        raise ValueError(f"it is a {type(value).__name__}")
    return value
