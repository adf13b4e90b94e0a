"""How long a model's windows are. A calibration is made for one such size."""

import re
from dataclasses import dataclass
from typing import Self

from driftgauge import defaults
from driftgauge.errors import DriftgaugeError

MIN_EVENTS = 20
"""Events that a window or a label needs to be scored."""

_LARGEST = 10**15
"""Events or milliseconds. Offsets and times must still fit 64 bits with a few of these added."""
_UNIT_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1_000, "ms": 1}
_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?(ms|s|m|h|d)")


def parse_duration(text: str) -> int:
    """Return milliseconds.

    >>> parse_duration("1.5m")
    90000
    """
    match = _DURATION.fullmatch(text.strip())
    if not match:
        raise DriftgaugeError(
            f"{text!r} is not a duration. Write a number and a unit: 500ms, 30s, 5m, 1h, 7d."
        )
    if (ms := float(match[1]) * _UNIT_MS[match[2]]) > _LARGEST:
        raise DriftgaugeError(f"{text!r} is too long. Give a duration of under 30,000 years.")
    return round(ms)


def format_duration(ms: int) -> str:
    return next(f"{ms // size}{unit}" for unit, size in _UNIT_MS.items() if ms % size == 0) if ms else "0s"


@dataclass(frozen=True)
class WindowSize:
    """A number of events, or a length of event time with a grace period. The other kind's fields are 0."""

    events: int = 0
    ms: int = 0
    grace_ms: int = 0

    @classmethod
    def parse(cls, window: int | str, grace: str = defaults.GRACE) -> Self:
        """Read `1000` as a count and `1m` as a length of time."""
        text = str(window).strip()
        if text.isdecimal() and float(text) <= _LARGEST:
            size = cls(events=int(text))
        elif _DURATION.fullmatch(text):
            size = cls(ms=parse_duration(text), grace_ms=parse_duration(grace))
        else:
            size = cls()
        if not (size.events or size.ms):
            raise DriftgaugeError(
                f"{text!r} is not a window size. Give a count, such as 1000, or a time, such as 1m."
            )
        return size

    def __str__(self) -> str:
        return format_duration(self.ms) if self.ms else str(self.events)
