"""An event's time, from a number in any unit, a datetime or text, as milliseconds since 1970."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from driftgauge.arrays import Ints
from driftgauge.formats.wire.values import Refusal, checked_text
from driftgauge.limits import MAX_NAME_LENGTH

LAST_TIME = 253_402_300_799_999
"""The last millisecond of the year 9999."""

NANOSECONDS = {"seconds": 10**9, "millis": 10**6, "micros": 10**3, "nanos": 1}
MILLISECOND = NANOSECONDS["millis"]
_YEAR_5138 = 10**20
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def time_unit(number: float) -> int:
    """The unit of a bare number, in nanoseconds. Only one puts it between 1973 and 5138."""
    for unit in NANOSECONDS.values():
        if number * unit < _YEAR_5138:
            break
    return unit


def milliseconds(value: object, unit: int | None) -> int:
    """Read a number of `unit` nanoseconds since 1970, a datetime or ISO 8601 text. No zone means UTC."""
    if isinstance(value, bytes | str):
        value = _parse_time(checked_text("time", value, MAX_NAME_LENGTH))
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
