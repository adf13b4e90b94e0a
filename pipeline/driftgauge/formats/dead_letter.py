"""What the worker writes about a message that it cannot score."""

from dataclasses import dataclass
from typing import Self

from driftgauge.events import Reject

VALUE_BYTES = 900_000
"""The copy of a message is cut here, so that its dead letter fits a broker's default limit."""
KEY_BYTES = 10_000
DETAIL_CHARACTERS = 1_000


@dataclass(frozen=True)
class DeadLetter:
    """schemas/dead-letter.avsc documents each field."""

    reason: str
    detail: str
    model: str | None
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    truncated: bool

    @classmethod
    def of(
        cls, reject: Reject, topic: str, partition: int, key: bytes | None = None, value: bytes | None = None
    ) -> Self:
        return cls(
            reject.reason,
            reject.detail[:DETAIL_CHARACTERS],
            reject.model,
            topic,
            partition,
            reject.offset,
            key and key[:KEY_BYTES],
            value and value[:VALUE_BYTES],
            len(key or b"") > KEY_BYTES or len(value or b"") > VALUE_BYTES,
        )
