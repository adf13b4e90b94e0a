"""What a check says."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_NAMES_SHOWN = 5

Level = Literal["ok", "warn", "fail", "skip"]
Remarks = Iterator[tuple[Level, str]]


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    text: str


def some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more
