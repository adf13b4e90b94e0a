"""JSON Lines: one object, or one bare vector, per line."""

import json
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Any

import msgspec

from driftgauge.errors import DriftgaugeError
from driftgauge.formats.files.records import SAMPLE_RECORDS, Record, record_table
from driftgauge.formats.files.table import Table
from driftgauge.formats.files.text import open_text

_SKIM = msgspec.json.Decoder(dict[str, msgspec.Raw])


def open_file(path: Path, encoding: str) -> Table:
    return record_table(lambda: starmap(_record, _lines(path, encoding)), _sample(_lines(path, encoding)))


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as lines:
        yield from ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())


def _sample(lines: Iterator[tuple[int, str]]) -> Iterator[Record]:
    """The first records, and every later one with a new field. Writers such as Spark leave out null ones."""
    names: set[str] = set()
    for count, (number, line) in enumerate(lines):
        if count < SAMPLE_RECORDS or _may_add_to(names, line):
            record = _record(number, line)
            names.update(record)
            yield record


def _may_add_to(names: set[str], line: str) -> bool:
    """Parses no numbers."""
    try:
        return "{" in line and not names.issuperset(_SKIM.decode(line))
    except msgspec.DecodeError:
        return True


def _record(number: int, line: str) -> Record:
    try:
        value = _parse(line)
        if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value[:1]):
            return {"vector": value}
        if not isinstance(value, dict):
            raise ValueError(f"it is a {type(value).__name__}")
    except ValueError as error:
        raise DriftgaugeError(
            f"Line {number:,} is not one JSON object ({error}): {line[:60]!r}. "
            "Write one per line, as pandas' to_json(orient='records', lines=True) does."
        ) from error
    return value


def _parse(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        return json.loads(line)  # Python's own writer spells NaN, which strict JSON lacks.
