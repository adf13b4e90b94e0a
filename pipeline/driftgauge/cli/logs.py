"""Logs of the long-running commands: one JSON object a line on stderr, and never a flood."""

import json
import logging
from collections import Counter
from datetime import UTC, datetime

LINES_PER_MINUTE = 20
"""For each kind of message above debug level. The first line of the next minute says how many were dropped."""

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class _Throttle(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._minute = 0
        self._seen: Counter[str] = Counter()
        self._dropped: Counter[str] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno <= logging.DEBUG:
            return True
        if (minute := int(record.created // 60)) != self._minute:
            self._minute, self._seen = minute, Counter()
        # Our messages are constants. Other libraries' may all differ, so those count by their place in the code.
        ours = record.name.startswith("driftgauge")
        kind = f"{record.levelno} {record.msg}" if ours else f"{record.pathname}:{record.lineno}"
        self._seen[kind] += 1
        if self._seen[kind] > LINES_PER_MINUTE:
            self._dropped[kind] += 1
            return False
        if dropped := self._dropped.pop(kind, 0):
            record.dropped = dropped
        return True


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    handler.addFilter(_Throttle())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("driftgauge").setLevel(level.upper())
