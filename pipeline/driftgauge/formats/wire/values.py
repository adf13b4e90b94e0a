"""What an event's model, label, id, time and embedding may be, whichever way they were read."""

import struct
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from driftgauge.arrays import Float32, Ints
from driftgauge.errors import DriftgaugeError
from driftgauge.events import Reason, label_text
from driftgauge.limits import MAX_DIMENSION, MAX_ID_LENGTH, MAX_NAME_LENGTH

LAST_TIME = 253_402_300_799_999
"""The last millisecond of the year 9999."""

NANOSECONDS = {"seconds": 10**9, "millis": 10**6, "micros": 10**3, "nanos": 1}
MILLISECOND = NANOSECONDS["millis"]
_YEAR_5138 = 10**20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Refusal(DriftgaugeError):
    """One event cannot be used. Its neighbours can."""

    def __init__(self, detail: str, reason: Reason = "undecodable") -> None:
        super().__init__(detail)
        self.reason = reason


# A refusal is never cached, so only short names take up room.
@lru_cache(maxsize=2**14, typed=True)
def model_text(value: object) -> str:
    if value is None or not (text := _text("model", value, MAX_NAME_LENGTH)):
        raise Refusal("the event names no model: set --model-field, or give one with --event-model")
    return text


@lru_cache(maxsize=2**14, typed=True)
def checked_label(value: object) -> str | None:
    return None if is_missing(value) else label_text(_text("label", value, MAX_NAME_LENGTH))


def is_missing(value: object) -> bool:
    return value is None or value != value


def id_text(value: object) -> str | None:
    """An id that is not text, such as a UUID's 16 bytes, is shown in hexadecimal."""
    if type(value) is str and value.isascii() and len(value) <= MAX_ID_LENGTH:
        return value
    if isinstance(value, bytes):
        try:
            return id_text(value.decode())
        except UnicodeDecodeError:
            return id_text(value.hex())
    return None if is_missing(value) else _text("id", value, MAX_ID_LENGTH)


def _text(role: str, value: object, limit: int) -> str:
    try:
        text = value.decode() if isinstance(value, bytes) else str(value)
        text.encode()
    except UnicodeError:
        raise Refusal(f"the {role} is not valid UTF-8") from None
    if len(text) > limit:
        raise Refusal(f"the {role} has {len(text):,} characters, and the limit is {limit:,}", "limit")
    return text


def time_unit(number: float) -> int:
    """The unit of a bare number, in nanoseconds. Only one puts it between 1973 and 5138."""
    for unit in NANOSECONDS.values():
        if number * unit < _YEAR_5138:
            break
    return unit


def milliseconds(value: object, unit: int | None) -> int:
    """Read a number of `unit` nanoseconds since 1970, a datetime or ISO 8601 text. No zone means UTC."""
    if isinstance(value, bytes | str):
        value = _parse_time(_text("time", value, MAX_NAME_LENGTH))
    if isinstance(value, datetime):
        value, unit = (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1), 1_000
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Refusal(f"the time is a {type(value).__name__}, not a number or ISO 8601 text")
    return checked_time(in_milliseconds(value, unit or time_unit(value)))


def in_milliseconds(number: Any, unit: int) -> Any:
    """Round a number, or a column of them, down to milliseconds."""
    if isinstance(number, float) or getattr(number, "dtype", None) == np.float64:
        # A float may lie a hair below the time that was meant, but never by half a microsecond.
        return (number * (unit / 1_000) + 0.5) // 1_000
    return number * max(1, unit // MILLISECOND) // max(1, MILLISECOND // unit)


def checked_time(time: float) -> int:
    if not 0 <= time <= LAST_TIME:
        raise Refusal("the time lies outside the years 1970 to 9999", "limit")
    return int(time)


def whole_milliseconds(column: np.ndarray[Any, Any], unit: int | None) -> Ints | None:
    """`milliseconds` of a column, if it holds valid whole numbers of one unit."""
    if column.dtype != np.int64 or not len(column):
        return None
    least, most = int(column.min()), int(column.max())
    shared = unit or time_unit(most)
    if least < 0 or most * shared // MILLISECOND > LAST_TIME or shared != (unit or time_unit(least)):
        return None
    times: Ints = in_milliseconds(column, shared)
    return times


def _parse_time(text: str) -> int | float | datetime:
    for parse in (int, float, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    raise Refusal(f"the time {text!r} is neither a number nor ISO 8601")


def check_dimension(dimension: int) -> None:
    if dimension == 0:
        raise Refusal("the embedding is empty")
    if dimension > MAX_DIMENSION:
        detail = f"the embedding has {dimension:,} dimensions, and the limit is {MAX_DIMENSION:,}"
        raise Refusal(detail, "limit")


def vector(value: object) -> Float32:
    """A decoded list as a (1, d) matrix."""
    if value is None:
        raise Refusal("the embedding is null or missing: if it has another name, set --embedding-field")
    if not isinstance(value, list):
        raise Refusal("the embedding is not an array")
    check_dimension(len(value))
    if (floats := packed(value)) is None:
        raise Refusal("the embedding holds a null or another item that is not a number")
    return floats[None]


def packed(numbers: Sequence[Any]) -> Float32 | None:
    """None unless every item is a plain number. This is several times faster than `np.array`."""
    try:
        return np.frombuffer(_floats(len(numbers)).pack(*numbers), np.float32)
    except (struct.error, OverflowError):
        return None


@lru_cache(maxsize=64)
def _floats(count: int) -> struct.Struct:
    """`struct.pack` would copy its arguments once more."""
    return struct.Struct(f"{count}f")
